/* stencil [STEPS [TILES [POINTS_PER_TILE]]]: a small kernel for each tile and step, after the same
 * tile and its two neighbours in the step before. */
#include "problems/stencil.h"
#include "device.h"

int main(int argc, char **argv) {
  long steps = size_argument(argc, argv, 1, 5000);
  long tiles = size_argument(argc, argv, 2, 16);
  long tile = size_argument(argc, argv, 3, 16), points = tiles * tile;
  unsigned *rings = allocate_zeroed(4 * points, sizeof *rings);
  fill_with_indices(rings, points);
  require_device();

#pragma omp target enter data map(to : rings[0 : 2 * points])
  double start = seconds();
  for (long step = 0; step < steps; step++) {
    unsigned *old = rings + step % 2 * points, *next = rings + (step + 1) % 2 * points;
    for (long first = 0; first < points; first += tile) {
#pragma omp target nowait depend(in : old[(first + points - tile) % points], old[first],           \
                                     old[(first + tile) % points]) depend(out : next[first])
      for (long i = first; i < first + tile; i++)
        next[i] = stencil_point(old, points, i);
    }
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : rings[0 : 2 * points])

  bool correct = stencil_is_correct(rings, rings + 2 * points, points, steps);
  free(rings);
  return report(correct, elapsed, steps * tiles, "kernel");
}
