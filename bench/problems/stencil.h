/* A three-point stencil on a ring. Two rings lie back to back, and step s reads ring s % 2. */
#ifndef BENCH_STENCIL_H
#define BENCH_STENCIL_H

#include "sequence.h"

static inline unsigned stencil_point(const unsigned *ring, long points, long i) {
  return ring[i ? i - 1 : points - 1] + 3 * ring[i] + 5 * ring[i + 1 < points ? i + 1 : 0] + 1;
}

/* Repeats the computation in `scratch`, which is as large as `rings`. */
static inline bool stencil_is_correct(const unsigned *rings, unsigned *scratch, long points,
                                      long steps) {
  fill_with_indices(scratch, points);
  for (long step = 0; step < steps; step++)
    for (long i = 0; i < points; i++)
      scratch[(step + 1) % 2 * points + i] = stencil_point(scratch + step % 2 * points, points, i);
  for (long i = 0; i < 2 * points; i++)
    if (rings[i] != scratch[i])
      return false;
  return true;
}

#endif
