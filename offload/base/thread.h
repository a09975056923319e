/* The runtime's own threads, and what it keeps for the program's. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include "sluice/status.h"

#include <pthread.h>
#include <stdbool.h>

/* See sluice_host.start_thread. */
sluice_status thread_start(pthread_t *thread, const char *name, const char *pci_address,
                           void (*body)(void *), void *argument);
bool thread_is_ours(void);

/* Calls `release` when the calling thread ends, to free its thread-local memory. */
void thread_at_exit(void (*release)(void));

extern _Thread_local bool thread_is_noted;
void thread_note_slowly(void);

/* The calling thread uses a device, or starts a team that may. OpenMP's workers do not count: they
 * stop with their region. */
static inline void thread_note_offloading(void) {
  if (__builtin_expect(!thread_is_noted, 0))
    thread_note_slowly();
}

/* Whether another such thread is alive. */
bool thread_has_offloading_peers(void);
/* While the program exits. The thread no longer counts. */
_Noreturn void thread_stop_for_good(void);

/* Small and different for threads that began to offload at about the same time. */
unsigned thread_ordinal(void);

#endif
