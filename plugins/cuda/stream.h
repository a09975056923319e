/* A CUDA stream as a timeline. stream.c submits to it, and timeline.c tells how far it has got.
 *
 * `submitted` is stored after the driver has accepted the position, so an event that is recorded
 * after reading it covers that position. `completed` rises before the marks under it are retired,
 * so a thread that finds neither a mark nor a completion at worst records one event too many. */
#ifndef CUDA_STREAM_H
#define CUDA_STREAM_H

#include "cuda/device.h"

enum { AWAITED_SLOTS = 64 };

/* Device memory: a launch environment, then its reduction buffer. */
typedef struct reduction_space {
  void *memory;
  size_t buffer_bytes;
  struct reduction_space *outgrown; /* queued kernels may still use it */
} reduction_space;

typedef struct cuda_stream {
  sluice_stream counters;
  sluice_device *device;
  CUstream handle;
  sluice_stream_kind kind;
  uint64_t id; /* never reused */
  mark_list marks;

  /* These belong to the submitter whose turn it is. */
  reduction_space *reduction;
  struct {
    uint64_t id, position;
  } awaited[AWAITED_SLOTS]; /* what the stream already waits for, by the other's id */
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
void timeline_advance(cuda_stream *stream);
sluice_status timeline_wait(sluice_stream *base, sluice_stream *other, uint64_t position);
sluice_status timeline_mark(sluice_stream *base, uint64_t position);
sluice_status timeline_poll(sluice_stream *base);
sluice_status timeline_sync(sluice_stream *base, uint64_t position, bool patient);

#endif
