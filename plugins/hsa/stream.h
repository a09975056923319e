/* A timeline, built from an AQL queue and the copy engines.
 *
 * Packets run in order by themselves. A copy bypasses the queue, so only signals order it: it waits
 * for the position before it, and the one after it waits for the copy. A mark is a signal that
 * falls from 1 to 0. Each copy has one; a kernel gets one if it is known in advance that somebody
 * will ask, and otherwise a barrier packet with a signal is queued when somebody does.
 *
 * A signal is a live value, so it must not be reset while a packet or copy may still look at it. A
 * stream therefore holds each mark that it waits for until its own position has completed.
 *
 * `submit_lock` makes a position's packets, its number and its mark appear together to a thread
 * that wants to mark the stream. No thread holds two. `waits_lock` guards `waited` and
 * `spare_waits`, and is a leaf. The lock of the list of all streams comes before a mark list's. */
#ifndef HSA_STREAM_H
#define HSA_STREAM_H

#include "common/reduction_space.h"
#include "common/timeline.h"
#include "hsa/device.h"
#include "hsa/timing.h"

typedef struct signal_wait {
  mark *held;
  struct gpu_stream *producer; /* null if the mark stands for no position */
  uint64_t position;           /* that waits */
  STAILQ_ENTRY(signal_wait) link;
} signal_wait;
typedef STAILQ_HEAD(, signal_wait) signal_waits;

typedef struct gpu_stream {
  timeline line;
  sluice_device *device;
  sluice_stream_kind kind;
  LIST_ENTRY(gpu_stream) link;
  stream_timers timers;

  pthread_mutex_t submit_lock;
  packet_queue *queue; /* null until the first packet */

  pthread_mutex_t waits_lock;
  signal_waits waited; /* handed to the device, by position */
  signal_waits spare_waits;

  /* These belong to the submitter whose turn it is. */
  signal_waits pending; /* for the next packet or copy */
  bool ends_with_copy;
  uint64_t last_host_writer; /* the last position by which host memory may have changed */
  argument_arena arguments;
  reduction_space *reduction;
  void *staging;
  size_t piece_bytes; /* half of it */
} gpu_stream;

static inline gpu_stream *stream_of(sluice_stream *stream) {
  return (gpu_stream *)stream;
}

static inline hsa_signal_t signal_of(const mark *held) {
  return (hsa_signal_t){held ? held->handle : 0};
}

/* The ends of a copy, under addresses that both agents reach. */
typedef struct engine_copy {
  void *to;
  hsa_agent_t to_agent;
  const void *from;
  hsa_agent_t from_agent;
  size_t bytes;
} engine_copy;

/* stream.c */
sluice_status stream_create(sluice_device *device, sluice_stream_kind kind,
                            sluice_stream **created);
void stream_destroy(sluice_stream *base);
sluice_status stream_wait(sluice_stream *base, sluice_stream *other, uint64_t position);
hsa_queue_t *stream_native_queue(gpu_stream *stream);

/* Holds a mark that covers a submitted position, or nothing if it has completed. */
sluice_status stream_hold_mark(gpu_stream *stream, uint64_t position, mark **held);
/* Each takes the next position. A null packet only waits. */
sluice_status stream_push_packet(gpu_stream *stream, hsa_kernel_dispatch_packet_t *packet);
sluice_status stream_push_copy(gpu_stream *stream, const engine_copy *copy);
/* A copy that is only part of the next position. Whatever the stream does next waits for it, and
 * `*done`, if asked for, is valid until a later step has been awaited or the position taken. */
sluice_status stream_push_step(gpu_stream *stream, const engine_copy *copy, const mark **done);
sluice_status stream_await_step(gpu_stream *stream, const mark *done);
/* Takes the next position for work that the host has seen to its end. */
void stream_push_finished(gpu_stream *stream);
/* Raises `completed`, here and on the streams that the position waited for. */
void stream_complete(gpu_stream *stream, uint64_t position);

bool streams_have_unfinished_work(void);
/* A failed copy makes its signal negative, and whatever waits for it then waits for ever. */
void streams_look_for_failed_copies(void);

/* completion.c */
sluice_status signal_await(const mark *held, bool patient);
/* True if the value says that the work is over; notes a fault if it says that it failed. */
bool signal_means_done(hsa_signal_value_t value);
sluice_status stream_mark(sluice_stream *base, uint64_t position);
sluice_status stream_poll(sluice_stream *base);
sluice_status stream_sync(sluice_stream *base, uint64_t position, bool patient);

/* copy.c and launch.c */
sluice_status stream_copy(sluice_stream *base, const sluice_copy *copy);
sluice_status stream_launch(sluice_stream *base, const sluice_launch *launch);

#endif
