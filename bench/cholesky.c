/* cholesky [TILES [TILE_WIDTH]]: a tiled factorisation with a kernel for each tile operation. */
#include "problems/cholesky.h"
#include "device.h"

static void factor(double *diagonal, long b) {
#pragma omp target nowait depend(inout : diagonal[0])
  factor_tile(diagonal, b);
}

static void solve(double *tile, const double *diagonal, long b) {
#pragma omp target teams distribute parallel for nowait depend(in : diagonal[0])                   \
    depend(inout : tile[0])
  for (long i = 0; i < b; i++)
    solve_row(tile + i * b, diagonal, b, b);
}

static void update(double *tile, const double *left, const double *right, long b) {
#pragma omp target teams distribute parallel for collapse(2) nowait depend(in : left[0], right[0]) \
    depend(inout : tile[0])
  for (long i = 0; i < b; i++)
    for (long j = 0; j < b; j++)
      tile[i * b + j] -= dot(left + i * b, right + j * b, b);
}

int main(int argc, char **argv) {
  long tiles = size_argument(argc, argv, 1, 48);
  long b = size_argument(argc, argv, 2, 16), elements = cholesky_elements(tiles, b);
  double *a = allocate_zeroed(elements, sizeof *a);
  cholesky_fill(a, tiles, b);
  require_device();

#pragma omp target enter data map(to : a[0 : elements])
  double start = seconds();
  for (long k = 0; k < tiles; k++) {
    factor(a + tile_offset(k, k, b), b);
    for (long i = k + 1; i < tiles; i++)
      solve(a + tile_offset(i, k, b), a + tile_offset(k, k, b), b);
    for (long i = k + 1; i < tiles; i++)
      for (long j = k + 1; j <= i; j++)
        update(a + tile_offset(i, j, b), a + tile_offset(i, k, b), a + tile_offset(j, k, b), b);
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : a[0 : elements])

  bool correct = cholesky_is_correct(a, tiles, b);
  free(a);
  return report(correct, elapsed, cholesky_kernels(tiles), "kernel");
}
