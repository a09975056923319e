/* Arrays of consecutive numbers, to see whether a copy has arrived. */
#ifndef TEST_PROGRAMS_ARRAYS_H
#define TEST_PROGRAMS_ARRAYS_H

/* LARGE is more than a staging buffer is likely to hold. */
enum { SMALL = 64, LARGE = 1200000 };

static inline void fill(unsigned *values, int count, unsigned first) {
  for (int i = 0; i < count; i++)
    values[i] = first + i;
}

#pragma omp begin declare target
/* Samples the array from its end, which is what a copy in flight writes last. */
static inline int count_wrong(const unsigned *values, int count, unsigned first) {
  int wrong = values[0] != first;
  for (int i = count - 1; i > 0; i -= 1 + count / 500)
    wrong += values[i] != first + i;
  return wrong;
}
#pragma omp end declare target

#endif
