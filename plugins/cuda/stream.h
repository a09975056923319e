/* A CUDA stream as a timeline. stream.c submits to it, and completion.c tells how far it has got.
 *
 * `submitted` is stored after the driver has accepted the position, so an event that is recorded
 * after reading it covers that position, and perhaps more. A mark is held only while the driver is
 * handed its event: a stream's wait keeps the record that it saw, so recording again is safe.
 *
 * `record_lock` keeps the marks in the order in which their events were recorded, which is the one
 * in which they finish. It is taken before the list's lock. */
#ifndef CUDA_STREAM_H
#define CUDA_STREAM_H

#include "common/reduction_space.h"
#include "common/timeline.h"
#include "cuda/device.h"

typedef struct cuda_stream {
  timeline line;
  sluice_device *device;
  CUstream handle;
  sluice_stream_kind kind;
  pthread_mutex_t record_lock;
  stream_timers timers;
  reduction_space *reduction; /* it belongs to the submitter whose turn it is */
} cuda_stream;

static inline cuda_stream *cuda_stream_of(sluice_stream *stream) {
  return (cuda_stream *)stream;
}

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind,
                            sluice_stream **created);
void stream_destroy(sluice_stream *base);
sluice_status stream_copy(sluice_stream *base, const sluice_copy *copy);
sluice_status stream_launch(sluice_stream *base, const sluice_launch *launch);

/* Gives the work just queued its position, and ends the submitter's turn. */
void stream_advance(cuda_stream *stream);
sluice_status stream_wait(sluice_stream *base, sluice_stream *other, uint64_t position);
sluice_status stream_mark(sluice_stream *base, uint64_t position);
sluice_status stream_poll(sluice_stream *base);
sluice_status stream_sync(sluice_stream *base, uint64_t position, bool patient);

#endif
