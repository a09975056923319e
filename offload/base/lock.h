/* The runtime's locks are held for tens of nanoseconds, so a contender spins before it sleeps. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

#define LOCK_INITIALIZER ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

static inline void lock(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
}

/* For fork and exit, which may have interrupted the holder. Gives up after about a second. */
static inline bool lock_in_time(pthread_mutex_t *mutex) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec++;
  return pthread_mutex_timedlock(mutex, &deadline) == 0;
}

static inline void unlock(pthread_mutex_t *mutex) {
  pthread_mutex_unlock(mutex);
}

#endif
