/* A square grid in which each cell follows from those above it and to its left. Row 0 and column 0
 * are a border of zeros. */
#ifndef BENCH_WAVEFRONT_H
#define BENCH_WAVEFRONT_H

#include <stdbool.h>

static inline unsigned wavefront_cell(const unsigned *grid, long width, long cell) {
  return 3 * grid[cell - width] + 5 * grid[cell - 1] + (unsigned)cell;
}

static inline bool wavefront_is_correct(const unsigned *grid, long width) {
  for (long row = 1; row < width; row++)
    for (long cell = row * width + 1; cell < (row + 1) * width; cell++)
      if (grid[cell] != wavefront_cell(grid, width, cell))
        return false;
  return true;
}

#endif
