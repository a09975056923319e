/* MPI has no call that sleeps until a message comes, so whoever waits polls. It does so without
 * rest just after something has happened, and then naps for an eighth of the time it has waited. */
#ifndef MPI_WIRE_PACE_H
#define MPI_WIRE_PACE_H

#include "support/clock.h"

#include <stdint.h>
#include <sys/param.h>
#include <time.h>

enum { SHORTEST_NAP_NS = 50000, LONGEST_NAP_NS = 1000000 };

/* For how many nanoseconds to go without a nap. */
typedef enum pace_urgency {
  PACE_IDLE = 0,
  PACE_EAGER = 200000,
  PACE_FLOWING = 4000000, /* MPI may move a chunk only while both sides are polling */
} pace_urgency;

typedef struct pace {
  int64_t since_ns;
} pace;

static inline int64_t clock_now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline pace pace_start(void) {
  return (pace){clock_now_ns()};
}

/* 0 means that the caller should only pace_yield. */
int64_t pace_nap_ns(const pace *waiting, pace_urgency urgency);
void pace_yield(void);
/* Naps or yields. */
void pace_pause(const pace *waiting, pace_urgency urgency);

#endif
