/* The runtime's locks are held for tens of nanoseconds, so a contender spins before it sleeps. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <pthread.h>

#define LOCK_INITIALIZER ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

static inline void lock(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
}

static inline void unlock(pthread_mutex_t *mutex) {
  pthread_mutex_unlock(mutex);
}

#endif
