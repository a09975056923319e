/* The clock of traces and of sluice_interval. */
#ifndef TRACE_CLOCK_H
#define TRACE_CLOCK_H

#include "support/clock.h"

#include <pthread.h>

static inline uint64_t monotonic_ns(void) {
  return (uint64_t)now_ns();
}

/* pthread_cond_wait, until that time at the latest. */
static inline void wait_until(pthread_cond_t *condition, pthread_mutex_t *held, uint64_t ns) {
  struct timespec deadline = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
  pthread_cond_clockwait(condition, held, CLOCK_MONOTONIC, &deadline);
}

#endif
