/* Times work with a pair of events around it.
 *
 * The driver tells only the time between two events. So a device keeps an anchor: an event whose
 * time on the host's clock is known. It is renewed now and then, for the two clocks drift, and the
 * driver's float grows coarse.
 *
 * A stream's timer lock is taken before its device's clock lock. */
#ifndef CUDA_TIMING_H
#define CUDA_TIMING_H

#include "cuda/driver.h"

#include <sys/queue.h>

typedef struct device_clock {
  pthread_mutex_t lock;
  CUstream idle; /* null until something is timed */
  CUevent anchor, next_anchor;
  int64_t anchor_ns, tried_ns;
} device_clock;

typedef struct stream_timers {
  /* These belong to the submitter whose turn it is. */
  struct timer *open;
  uint64_t open_until; /* a position */
  bool has_started;

  atomic_bool used;
  pthread_mutex_t lock;
  STAILQ_HEAD(, timer) queued, spare;
  int64_t last_end_ns;
} stream_timers;

struct cuda_stream;

sluice_status timing_request(sluice_stream *base, uint64_t positions, sluice_interval *interval);
/* For a stream with an open timer: just before work is queued, and just after. */
void timing_start(struct cuda_stream *stream);
void timing_stop(struct cuda_stream *stream, uint64_t position);
void timing_read(sluice_stream *base);

/* `live` is false if the driver cannot be called any more. */
void timers_destroy(stream_timers *timers, bool live);
void clock_destroy(device_clock *clock, bool live);

#endif
