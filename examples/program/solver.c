/* A small program to try Sluice with. It smooths a ring of numbers in tiles, and each tile of a
 * step depends only on three tiles of the step before. docs/install.md shows how to compile it. */
#include <stdio.h>

enum { TILES = 8, TILE = 1024, CELLS = TILES * TILE, STEPS = 20 };

static double cells[2][CELLS];

int main(void) {
  double *ring = cells[0];
  ring[0] = 1000;
#pragma omp target enter data map(to : ring[0 : 2 * CELLS])
  for (int step = 0; step < STEPS; step++) {
    double *old = cells[step % 2], *next = cells[1 - step % 2];
    for (int first = 0; first < CELLS; first += TILE) {
#pragma omp target nowait depend(out : next[first])                                                \
    depend(in : old[(first + CELLS - TILE) % CELLS], old[first], old[(first + TILE) % CELLS])
      for (int i = first; i < first + TILE; i++)
        next[i] = (old[(i + CELLS - 1) % CELLS] + old[i] + old[(i + 1) % CELLS]) / 3;
    }
  }
#pragma omp taskwait
#pragma omp target exit data map(from : ring[0 : 2 * CELLS])

  double sum = 0;
  for (int i = 0; i < CELLS; i++)
    sum += cells[STEPS % 2][i];
  printf("peak %.3f, sum %.3f\n", cells[STEPS % 2][0], sum);
  return 0;
}
