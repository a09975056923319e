#ifndef CPU_CLOCK_H
#define CPU_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t nanoseconds(struct timespec time) {
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline int64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return nanoseconds(now);
}

static inline int64_t now_ns(void) {
  return clock_ns(CLOCK_MONOTONIC);
}

#endif
