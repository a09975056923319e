/* Times work by the stamps that the device leaves in completion signals.
 *
 * A timer holds the marks of its first and last packet or copy until their stamps have been read.
 * The timers' lock may be taken inside the submit lock, and only a pool's lock inside it. */
#ifndef HSA_TIMING_H
#define HSA_TIMING_H

#include "common/marks.h"

#include <sys/queue.h>

typedef struct stream_timers {
  /* These belong to the submitter whose turn it is. */
  struct timer *open;
  uint64_t open_until; /* a position */

  atomic_bool used;
  pthread_mutex_t lock;
  STAILQ_HEAD(, timer) queued, spare;
  uint64_t last_end_ns;
} stream_timers;

struct gpu_stream;

sluice_status timing_request(sluice_stream *base, uint64_t positions, sluice_interval *interval);
void timing_read(sluice_stream *base);
void timers_destroy(stream_timers *timers);

/* For a stream with an open timer. */

/* Before a dispatch goes to the stream's queue. */
sluice_status timing_prepare_queue(struct gpu_stream *stream);
/* The caller holds the mark of a dispatch or a copy. */
void timing_note(struct gpu_stream *stream, mark *done);
/* Before the turn of a position ends. */
void timing_advance(struct gpu_stream *stream, uint64_t position);

#endif
