/* solver [ITERATIONS [TILES [TILE]]]: conjugate gradients on a tridiagonal system, in tiles. Each
 * dot product is a reduction per tile on the device and a sum on the host. */
#include "device.h"

#include <math.h>

static long tiles, tile, count;

static double dot(const double *a, const double *b, double *parts) {
  const long length = tile;
  for (long t = 0; t < tiles; t++) {
    const double *left = a + t * tile, *right = b + t * tile;
    double *part = parts + t;
#pragma omp target nowait map(from : part[0 : 1]) depend(in : left[0], right[0])                   \
    depend(out : part[0])
    {
      double sum = 0;
#pragma omp parallel for reduction(+ : sum)
      for (long i = 0; i < length; i++)
        sum += left[i] * right[i];
      *part = sum;
    }
  }
#pragma omp taskwait depend(iterator(long t = 0 : tiles), in : parts[t])
  double sum = 0;
  for (long t = 0; t < tiles; t++)
    sum += parts[t];
  return sum;
}

/* y = keep * y + scale * x */
static void combine(double keep, double *y, double scale, const double *x) {
  for (long first = 0; first < count; first += tile) {
    const long end = first + tile;
#pragma omp target teams distribute parallel for nowait depend(inout : y[first])                   \
    depend(in : x[first])
    for (long i = first; i < end; i++)
      y[i] = keep * y[i] + scale * x[i];
  }
}

#pragma omp begin declare target
static double row_times(const double *x, long i, long rows) {
  return 2.01 * x[i] - (i ? x[i - 1] : 0) - (i + 1 < rows ? x[i + 1] : 0);
}
#pragma omp end declare target

static void multiply(double *y, const double *x) {
  for (long first = 0; first < count; first += tile) {
    const long end = first + tile, rows = count;
#pragma omp target teams distribute parallel for nowait depend(out : y[first])                     \
    depend(in : x[first], x[first ? first - tile : 0], x[end < count ? end : first])
    for (long i = first; i < end; i++)
      y[i] = row_times(x, i, rows);
  }
}

int main(int argc, char **argv) {
  long iterations = size_argument(argc, argv, 1, 200);
  tiles = size_argument(argc, argv, 2, 16);
  tile = size_argument(argc, argv, 3, 2048);
  count = tiles * tile;
  double *x = allocate_zeroed(4 * count + tiles, sizeof *x);
  double *residual = x + count, *direction = x + 2 * count, *product = x + 3 * count;
  double *parts = x + 4 * count;
  for (long i = 0; i < count; i++)
    residual[i] = direction[i] = sin((double)i * (double)i);
  require_device();

#pragma omp target enter data map(to : x[0 : 4 * count])
  double start = seconds(), square = dot(residual, residual, parts), first_square = square;
  for (long iteration = 0; iteration < iterations; iteration++) {
    multiply(product, direction);
    double step = square / dot(direction, product, parts), previous = square;
    combine(1, x, step, direction);
    combine(1, residual, -step, product);
    square = dot(residual, residual, parts);
    combine(square / previous, direction, 1, residual);
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : x[0 : 4 * count])

  bool correct = square < first_square;
  for (long i = 0; i < count; i++)
    correct &= fabs(sin((double)i * (double)i) - row_times(x, i, count) - residual[i]) < 1e-8;
  free(x);
  return report(correct, elapsed, iterations, "iteration");
}
