/* Checks the records of streams, and queues them. */
#include "server/stream.h"

#include "server/queue.h"
#include "server/server.h"
#include "wire/job.h"
#include "wire/mail.h"

#include <inttypes.h>
#include <string.h>

static job_stream *numbered[MOST_REMOTE_STREAMS];

job_stream *stream_numbered(int sender, uint64_t number) {
  if (number >= MOST_REMOTE_STREAMS)
    job_refuse(sender, "there is no stream %" PRIu64, number);
  if (!numbered[number]) {
    numbered[number] = heap_zeroed(sizeof *numbered[number]);
    numbered[number]->number = number;
  }
  return numbered[number];
}

static job_stream *own_stream(uint32_t number) {
  job_stream *s = stream_numbered(0, number);
  if (!s->device)
    job_refuse(0, "this rank has no stream %u", number);
  return s;
}

static void check_server(uint32_t rank) {
  if (rank == 0 || rank >= (uint32_t)job_ranks || rank == (uint32_t)job_rank)
    job_refuse(0, "rank %u is no other server", rank);
}

/* Rank 0 does the blocking. A plugin that worked on this thread would hold up every stream. */
void streams_take_new(int sender, const void *whole) {
  const new_stream_record *wanted = whole;
  job_stream *s = stream_numbered(sender, wanted->stream);
  if (s->device || s->completed || wanted->kind > SLUICE_STREAM_BLOCKING)
    job_refuse(sender, "it cannot create stream %u of kind %u", wanted->stream, wanted->kind);
  s->device = object_find(sender, wanted->device, OBJECT_DEVICE).device;
  STAILQ_INIT(&s->queued);
  STAILQ_INIT(&s->staging);
  STAILQ_INIT(&s->spans);
  TAILQ_INIT(&s->listeners);
  sluice_stream_kind kind =
      wanted->kind == SLUICE_STREAM_BLOCKING ? SLUICE_STREAM_COMPUTE : wanted->kind;
  server_fails(s->device->plugin->stream_create(s->device->native, kind, &s->native));
}

void streams_destroy(uint32_t number) {
  job_stream *s = own_stream(number);
  if (s->is_active)
    job_refuse(0, "it destroys stream %u, which is busy", number);
  if (s->native)
    s->device->plugin->stream_destroy(s->native);
  if (s->ring)
    s->device->plugin->release(s->device->native, SLUICE_MEMORY_PINNED, s->ring);
  *s = (job_stream){.number = number, .completed = s->completed};
}

static void enqueue(job_stream *s, const record *whole) {
  step *added = heap_checked(malloc(sizeof *added + whole->bytes));
  *added = (step){0};
  memcpy(added->whole, whole, whole->bytes);
  STAILQ_INSERT_TAIL(&s->queued, added, next);
  if (whole->kind == RECORD_WAIT)
    return;
  s->newest = added;
  s->received++;
  queue_activate(s);
}

static void check_received(const job_stream *s, uint64_t position) {
  if (position > s->received)
    job_refuse(0, "stream %u has no position %" PRIu64, s->number, position);
}

void streams_take_wait(int sender, const void *whole) {
  const wait_record *wait = whole;
  const job_stream *other = stream_numbered(sender, wait->other);
  if (other->device)
    check_received(other, wait->position);
  enqueue(own_stream(wait->order.stream), whole);
}

void streams_take_copy(int sender, const void *whole) {
  const copy_record *copy = whole;
  job_stream *s = own_stream(copy->order.stream);
  if (copy->route >= COPY_ROUTES ||
      TAIL_BYTES(copy) != (copy->route == COPY_INLINE_IN ? copy->bytes : 0))
    job_refuse(sender, "a copy of %" PRIu64 " bytes does not fit its record", copy->bytes);
  if (copy_uses_ring(copy)) {
    if (copy->bytes > RING_BYTES - copy->ring_at % RING_BYTES || copy->bytes > MOST_INLINE_BYTES ||
        copy->ring_end - s->ring_received > RING_REACH)
      job_refuse(sender, "a copy of %" PRIu64 " bytes does not fit the ring", copy->bytes);
    s->ring_received = copy->ring_end;
  }
  if (copy->route == COPY_FROM_SERVER)
    check_server(copy->from_rank);
  enqueue(s, whole);
}

void streams_take_launch(int sender, const void *whole) {
  const launch_record *launch = whole;
  job_stream *s = own_stream(launch->order.stream);
  if (launch->argument_count > MOST_ARGUMENTS ||
      TAIL_BYTES(launch) != 2 * sizeof *launch->words * launch->argument_count)
    job_refuse(sender, "a launch with %u arguments does not fit its record",
               launch->argument_count);
  enqueue(s, whole);
}

/* They come nearly in order, so the search starts at the end. */
static void add_listener(job_stream *s, int rank, uint64_t position) {
  listener *added = heap_zeroed(sizeof *added), *before = TAILQ_LAST(&s->listeners, listener_list);
  *added = (listener){.rank = rank, .position = position};
  while (before && before->position > position)
    before = TAILQ_PREV(before, listener_list, link);
  if (before)
    TAILQ_INSERT_AFTER(&s->listeners, before, added, link);
  else
    TAILQ_INSERT_HEAD(&s->listeners, added, link);
}

void streams_take_mark(int sender, const void *whole) {
  (void)sender;
  const mark_record *mark = whole;
  job_stream *s = own_stream(mark->stream);
  check_received(s, mark->position);
  if (mark->listener) {
    check_server(mark->listener);
    add_listener(s, (int)mark->listener, mark->position);
    queue_activate(s);
  }
  if (s->newest)
    s->newest->is_marked = true;
}

void streams_take_progress(int sender, const void *whole) {
  const progress_record *progress = whole;
  job_stream *s = stream_numbered(sender, progress->stream);
  if (s->device || progress->completed < s->completed)
    job_refuse(sender, "stream %u cannot have reached position %" PRIu64, s->number,
               progress->completed);
  s->completed = progress->completed;
}
