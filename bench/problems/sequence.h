/* A sequence whose value shows any step that was lost, repeated or taken out of order.
 *
 * The headers of this folder hold the arithmetic and the checks that an OpenMP benchmark shares
 * with its hand-written version. They use no library, so that they compile for any device. */
#ifndef BENCH_SEQUENCE_H
#define BENCH_SEQUENCE_H

#include <stdbool.h>

static inline unsigned advance(unsigned value, long step) {
  return value * 1664525U + (unsigned)step + 1;
}

/* Takes steps 0 to steps - 1. */
static inline unsigned advance_by(unsigned value, long steps) {
  for (long step = 0; step < steps; step++)
    value = advance(value, step);
  return value;
}

static inline void fill_with_indices(unsigned *values, long count) {
  for (long i = 0; i < count; i++)
    values[i] = (unsigned)i;
}

/* Whether each value is its index after `rounds` calls of advance_by(value, steps). That map is
 * linear, so two samples of it give all the others. */
static inline bool all_advanced(const unsigned *values, long count, long rounds, long steps) {
  unsigned zero = 0, one = 1;
  for (long round = 0; round < rounds; round++) {
    zero = advance_by(zero, steps);
    one = advance_by(one, steps);
  }
  for (long i = 0; i < count; i++)
    if (values[i] != zero + (unsigned)i * (one - zero))
      return false;
  return true;
}

#endif
