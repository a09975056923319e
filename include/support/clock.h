/* Times in nanoseconds. The monotonic clock is that of traces and of sluice_interval. */
#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

static inline int64_t nanoseconds(struct timespec time) {
  return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline int64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return nanoseconds(now);
}

/* Signed, for differences. */
static inline int64_t now_ns(void) {
  return clock_ns(CLOCK_MONOTONIC);
}

#endif
