/* Copies. The engines reach only memory that is pinned or shared with both agents, and the rest
 * goes through pinned memory. Locking it in place instead would fail for read-only pages, and two
 * locks that overlap need not be coherent. */
#include "hsa/memory.h"
#include "hsa/stream.h"

#include <string.h>
#include <sys/param.h>

enum {
  LARGEST_SMALL_UPLOAD = 32 << 10,
  PIECE_BYTES = 1 << 20, /* a stream's staging buffer has two, one for each side to work on */
  SMALLEST_PIECE = 4 << 10,
};

static engine_copy upload(const gpu *owner, void *to, const void *from, size_t bytes) {
  return (engine_copy){to, owner->agent, from, owner->host, bytes};
}

static engine_copy download(const gpu *owner, void *to, const void *from, size_t bytes) {
  return (engine_copy){to, owner->host, from, owner->agent, bytes};
}

/* While pinned memory is short, smaller pieces will do. */
static sluice_status need_staging(gpu_stream *stream) {
  sluice_status status = SLUICE_OK;
  for (size_t bytes = PIECE_BYTES; !stream->staging && bytes >= SMALLEST_PIECE; bytes /= 2) {
    void *staging;
    status = memory_allocate(stream->device, SLUICE_MEMORY_PINNED, 2 * bytes, &staging);
    if (status == SLUICE_NO_MEMORY)
      continue;
    SLUICE_TRY(status);
    stream->staging = staging;
    stream->piece_bytes = bytes;
  }
  return status;
}

/* A buffer that is too small is not kept. */
static sluice_status finish_staged(gpu_stream *stream) {
  if (stream->piece_bytes < PIECE_BYTES) {
    memory_free(stream->staging);
    stream->staging = NULL;
  }
  stream_push_finished(stream);
  return SLUICE_OK;
}

static char *piece_at(const gpu_stream *stream, size_t offset) {
  return (char *)stream->staging + offset % (2 * stream->piece_bytes);
}

/* The host reads the source itself, so whatever comes before and may write it must be over. */
static sluice_status await_host_writers(gpu_stream *stream) {
  const signal_wait *wait;
  STAILQ_FOREACH (wait, &stream->pending, link)
    SLUICE_TRY(signal_await(wait->held, false));
  return stream_sync(&stream->line.counters,
                     MIN(stream->last_host_writer, timeline_submitted(&stream->line)), false);
}

static sluice_status upload_pageable(gpu_stream *stream, const sluice_copy *copy) {
  const gpu *owner = stream->device->gpu;
  SLUICE_TRY(await_host_writers(stream));
  if (copy->bytes <= LARGEST_SMALL_UPLOAD) {
    void *staged;
    SLUICE_TRY(arguments_take(&stream->arguments, &stream->line, copy->bytes, &staged));
    engine_copy described =
        upload(owner, copy->to, memcpy(staged, copy->from, copy->bytes), copy->bytes);
    return stream_push_copy(stream, &described);
  }

  SLUICE_TRY(need_staging(stream));
  const mark *last = NULL;
  for (size_t at = 0; at < copy->bytes; at += stream->piece_bytes) {
    size_t bytes = MIN(copy->bytes - at, stream->piece_bytes);
    const mark *previous = last;
    memcpy(piece_at(stream, at), (const char *)copy->from + at, bytes);
    engine_copy piece = upload(owner, (char *)copy->to + at, piece_at(stream, at), bytes);
    SLUICE_TRY(stream_push_step(stream, &piece, &last));
    if (previous)
      SLUICE_TRY(stream_await_step(stream, previous));
  }
  SLUICE_TRY(stream_await_step(stream, last));
  return finish_staged(stream);
}

static sluice_status fetch_piece(gpu_stream *stream, const gpu *source, const sluice_copy *copy,
                                 size_t at, const mark **done) {
  engine_copy piece = download(source, piece_at(stream, at), (const char *)copy->from + at,
                               MIN(copy->bytes - at, stream->piece_bytes));
  return stream_push_step(stream, &piece, done);
}

static sluice_status download_pageable(gpu_stream *stream, const sluice_copy *copy) {
  const mark *next;
  SLUICE_TRY(need_staging(stream));
  SLUICE_TRY(fetch_piece(stream, stream->device->gpu, copy, 0, &next));
  for (size_t at = 0; at < copy->bytes; at += stream->piece_bytes) {
    const mark *current = next;
    if (copy->bytes - at > stream->piece_bytes)
      SLUICE_TRY(fetch_piece(stream, stream->device->gpu, copy, at + stream->piece_bytes, &next));
    SLUICE_TRY(stream_await_step(stream, current));
    memcpy((char *)copy->to + at, piece_at(stream, at), MIN(copy->bytes - at, stream->piece_bytes));
  }
  return finish_staged(stream);
}

/* For GPUs that do not reach each other's memory. The caller waits, or the staging buffer would not
 * be free for its next copy. */
static sluice_status relay(gpu_stream *stream, const sluice_copy *copy) {
  const mark *last = NULL;
  SLUICE_TRY(need_staging(stream));
  for (size_t at = 0; at < copy->bytes; at += stream->piece_bytes) {
    engine_copy piece = upload(stream->device->gpu, (char *)copy->to + at, piece_at(stream, at),
                               MIN(copy->bytes - at, stream->piece_bytes));
    SLUICE_TRY(fetch_piece(stream, copy->from_device->gpu, copy, at, NULL));
    SLUICE_TRY(stream_push_step(stream, &piece, &last));
    SLUICE_TRY(stream_await_step(stream, last));
  }
  return finish_staged(stream);
}

sluice_status stream_copy(sluice_stream *base, const sluice_copy *copy) {
  gpu_stream *stream = stream_of(base);
  const sluice_device *device = stream->device, *source = copy->from_device;
  SLUICE_TRY(driver_state());
  if (!copy->bytes)
    return stream_push_packet(stream, NULL);

  engine_copy direct;
  if (copy->direction == SLUICE_TO_DEVICE) {
    const void *from = memory_as_seen_by(device->index, copy->from, copy->bytes);
    if (!from)
      return upload_pageable(stream, copy);
    direct = upload(device->gpu, copy->to, from, copy->bytes);
    return stream_push_copy(stream, &direct);
  }
  stream->last_host_writer = timeline_submitted(&stream->line) + 1;
  if (copy->direction == SLUICE_TO_HOST) {
    void *to = memory_as_seen_by(device->index, copy->to, copy->bytes);
    if (!to)
      return download_pageable(stream, copy);
    direct = download(device->gpu, to, copy->from, copy->bytes);
  } else {
    if (source != device && !(memory_as_seen_by(device->index, copy->from, copy->bytes) &&
                              memory_as_seen_by(source->index, copy->to, copy->bytes)))
      return relay(stream, copy);
    direct =
        (engine_copy){copy->to, device->gpu->agent, copy->from, source->gpu->agent, copy->bytes};
  }
  return stream_push_copy(stream, &direct);
}
