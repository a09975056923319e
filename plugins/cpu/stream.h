#ifndef CPU_STREAM_H
#define CPU_STREAM_H

#include "device.h"

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind, sluice_stream **made);
void stream_destroy(sluice_stream *stream);
void streams_stop_threads(sluice_device *device);
/* In the child of a fork. */
void streams_forget_threads(void);

sluice_status stream_copy(sluice_stream *stream, const sluice_copy *copy);
sluice_status stream_launch(sluice_stream *stream, const sluice_launch *launch);
sluice_status stream_wait(sluice_stream *stream, sluice_stream *other, uint64_t position);
sluice_status stream_time(sluice_stream *stream, uint64_t positions, sluice_interval *interval);
sluice_status stream_sync(sluice_stream *stream, uint64_t position, bool patient);

#endif
