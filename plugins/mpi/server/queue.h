/* A stream of the job has a queue on the server that runs it, and a stream of the local plugin with
 * the same positions. A step moves from one to the other as soon as the plugin can be told all that
 * it waits for. The server itself waits only for other servers' tokens and for flows. */
#ifndef MPI_SERVER_QUEUE_H
#define MPI_SERVER_QUEUE_H

#include "server/transfer.h"
#include "support/heap.h"
#include "wire/protocol.h"

#include <sys/queue.h>

/* A wait, a copy or a launch, with its record. */
typedef struct step {
  STAILQ_ENTRY(step) next;
  bool is_marked;
  uint64_t position; /* once it is submitted */
  _Alignas(record) char whole[];
} step;

typedef struct timed_span {
  STAILQ_ENTRY(timed_span) next;
  sluice_interval interval;
  uint64_t last_position;
  uint64_t flow_start_ns; /* if it began with a flow, which the plugin does not see */
} timed_span;

typedef struct listener {
  TAILQ_ENTRY(listener) link;
  int rank;
  uint64_t position;
} listener;

typedef struct job_stream {
  uint32_t number;
  uint64_t completed;    /* as last reported, by this server or to it */
  served_device *device; /* null if the stream is another server's */

  sluice_stream *native;
  uint64_t received; /* the last position */
  STAILQ_HEAD(, step) queued, staging;
  step *newest; /* copy or launch in the queue */
  STAILQ_HEAD(, timed_span) spans;
  TAILQ_HEAD(listener_list, listener) listeners; /* by position */
  bool needs_mark, is_flowing, is_active;
  transfer current; /* if it is flowing */
  uint64_t flow_start_ns;
  char *ring;
  uint64_t ring_received, ring_finished; /* the last such copy's ring_end */
  LIST_ENTRY(job_stream) among_active;
} job_stream;

static inline bool copy_uses_ring(const copy_record *copy) {
  return copy->bytes && (copy->route == COPY_INLINE_IN || copy->route == COPY_INLINE_OUT ||
                         copy->route == COPY_FORWARDED);
}

/* Of this server or of any other. Refuses the sender's message if there can be no such stream. */
job_stream *stream_numbered(int sender, uint64_t number);

/* Puts it among those that streams_advance looks at, until it has nothing left to do. */
void queue_activate(job_stream *s);

#endif
