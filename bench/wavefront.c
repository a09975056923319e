/* wavefront [SIDE]: a tiny kernel for each cell of a grid, after the cells above and to its left.
 */
#include "problems/wavefront.h"
#include "device.h"

int main(int argc, char **argv) {
  long side = size_argument(argc, argv, 1, 300), width = side + 1;
  unsigned *grid = allocate_zeroed(width * width, sizeof *grid);
  require_device();

#pragma omp target enter data map(to : grid[0 : width * width])
  double start = seconds();
  for (long row = 1; row < width; row++)
    for (long cell = row * width + 1; cell < (row + 1) * width; cell++) {
#pragma omp target nowait depend(in : grid[cell - width], grid[cell - 1]) depend(out : grid[cell])
      grid[cell] = wavefront_cell(grid, width, cell);
    }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : grid[0 : width * width])

  bool correct = wavefront_is_correct(grid, width);
  free(grid);
  return report(correct, elapsed, side * side, "kernel");
}
