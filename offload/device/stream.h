/* A plugin's stream, with the runtime's books on it. Streams live until a hard pause. */
#ifndef DEVICE_STREAM_H
#define DEVICE_STREAM_H

#include "depgraph/token.h"
#include "sluice/plugin.h"
#include "support/wakeup.h"

#include <sys/queue.h>

struct device;

struct stream {
  sluice_stream *native;
  struct device *device;
  sluice_stream_kind kind;
  bool is_foreign;     /* the program queues work of its own on it */
  unsigned number;     /* on its device, from 0 */
  struct stream *next; /* of its device */

  /* Under the device's lock. */
  uint64_t reserved;                   /* the last position given to an operation */
  token_set ordered_after;             /* what it has been told to wait for */
  STAILQ_HEAD(, block) cooling;        /* free once their position has completed */
  STAILQ_HEAD(, writeback) writebacks; /* by position */

  /* See sched/flight.c. */
  struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(flight_list, node) nodes; /* by position */
    uint64_t watched_until;
    enum { HELPER_NONE, HELPER_RUNNING, HELPER_STOPPING } helper_state;
    pthread_t helper;
    wakeup wanted;
  } flight;
};

/* Acquires, so the operation's results are visible afterwards. */
static inline bool token_done(token asked) {
  return !asked.stream || atomic_load_explicit(&asked.stream->native->completed,
                                               memory_order_acquire) >= asked.position;
}

/* With the device's lock held. */
SLUICE_MUST_CHECK sluice_status stream_create(struct device *device, sluice_stream_kind kind,
                                              struct stream **created);

void token_await_submission_slowly(token reserved);

/* Positions are reserved under the device's lock and submitted outside it, so another thread may
 * still be on its way to the plugin with this one. It needs no lock to get there. */
static inline void token_await_submission(token reserved) {
  if (atomic_load_explicit(&reserved.stream->native->submitted, memory_order_acquire) <
      reserved.position)
    token_await_submission_slowly(reserved);
}

/* Blocks until the device has finished it. See sluice_plugin.sync. */
SLUICE_MUST_CHECK sluice_status token_sync(token awaited, bool patient);

#endif
