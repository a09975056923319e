/* Keeps a kernel or a host task busy for some rounds of a serial computation. */
#ifndef TEST_PROGRAMS_LINGER_H
#define TEST_PROGRAMS_LINGER_H

#pragma omp begin declare target
/* The state never becomes zero. A volatile sink would not do: in device code clang removes one that
 * is local, and the loop with it. */
__attribute__((noinline, unused)) static void linger(int delay) {
  unsigned state = 1;
#pragma nounroll
  for (int i = 0; i < delay; i++)
    state = (state ^ (state >> 13)) * 2654435761U;
  if (state == 0)
    __builtin_trap();
}
#pragma omp end declare target

#endif
