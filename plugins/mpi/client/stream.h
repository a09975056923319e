/* Rank 0's side of a remote stream. */
#ifndef MPI_CLIENT_STREAM_H
#define MPI_CLIENT_STREAM_H

#include "sluice/plugin.h"

/* See sluice_plugin. */
sluice_status stream_create(sluice_device *device, sluice_stream_kind kind, sluice_stream **made);
void stream_destroy(sluice_stream *stream);
sluice_status stream_copy(sluice_stream *stream, const sluice_copy *copy);
sluice_status stream_launch(sluice_stream *stream, const sluice_launch *launch);
sluice_status stream_wait(sluice_stream *stream, sluice_stream *other, uint64_t position);
sluice_status stream_mark(sluice_stream *stream, uint64_t position);
sluice_status stream_poll(sluice_stream *stream);
sluice_status stream_sync(sluice_stream *stream, uint64_t position, bool patient);
sluice_status stream_time(sluice_stream *stream, uint64_t positions, sluice_interval *interval);

/* For the session, under its lock. */
extern struct stream_counts {
  uint64_t held_copies, host_bytes;
} stream_totals;

void streams_start(void);
void streams_take_data(int sender, const void *whole);
void streams_take_times(int sender, const void *whole);
void streams_take_progress(int sender, const void *whole);
bool streams_advance(void);
bool streams_are_busy(void);

#endif
