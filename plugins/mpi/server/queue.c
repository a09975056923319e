/* Hands queued steps to the local plugins, and reports their progress. */
#include "server/queue.h"

#include "server/server.h"
#include "server/stream.h"
#include "wire/job.h"
#include "wire/mail.h"
#include "wire/pace.h"

#include <string.h>

/* A CPU device runs short steps in place, so a long queue must leave other streams their turn. */
enum { STEPS_PER_TURN = 256 };

static LIST_HEAD(, job_stream) active;

void queue_activate(job_stream *s) {
  if (!s->is_active)
    LIST_INSERT_HEAD(&active, s, among_active);
  s->is_active = true;
}

static sluice_status mark_submitted(job_stream *s) {
  bool needed = s->needs_mark;
  s->needs_mark = false;
  return needed ? s->device->plugin->mark(s->native, s->native->submitted) : SLUICE_OK;
}

/* Whether to repeat a call that has ended with `*status`. Submitted work may hold the memory that
 * was lacking, and needs nothing more from this thread to end. */
static bool has_made_room(sluice_status *status) {
  if (*status != SLUICE_NO_MEMORY)
    return false;
  bool has_waited = false;
  for (job_stream *s = LIST_FIRST(&active); s; s = LIST_NEXT(s, among_active)) {
    if (s->native->completed == s->native->submitted)
      continue;
    sluice_status waited = s->device->plugin->sync(s->native, s->native->submitted, false);
    if (waited) {
      *status = waited;
      return false;
    }
    has_waited = true;
  }
  return has_waited;
}

#define TRY_WITH_ROOM(call)                                                                        \
  do {                                                                                             \
    sluice_status outcome;                                                                         \
    do                                                                                             \
      outcome = (call);                                                                            \
    while (has_made_room(&outcome));                                                               \
    SLUICE_TRY(outcome);                                                                           \
  } while (0)

static record_kind kind_of(const step *asked) {
  return ((const record *)asked->whole)->kind;
}

static const copy_record *copy_of(const step *asked) {
  return kind_of(asked) == RECORD_COPY ? (const copy_record *)asked->whole : NULL;
}

static bool is_flow(const copy_record *copy) {
  return copy && (copy->route == COPY_FLOW_IN || copy->route == COPY_FLOW_OUT ||
                  copy->route == COPY_FROM_SERVER);
}

static bool is_staged(const copy_record *copy) {
  return copy && copy_uses_ring(copy);
}

static char *place_in_ring(const job_stream *s, const copy_record *copy) {
  return s->ring + copy->ring_at % RING_BYTES;
}

static bool has_completed(const job_stream *s, uint64_t position) {
  return (s->device ? s->native->completed : s->completed) >= position;
}

static bool plugin_can_wait(const job_stream *s, const job_stream *other, uint64_t position) {
  const sluice_plugin *plugin = s->device->plugin;
  return other->device && other->native->submitted >= position &&
         (other->device == s->device ||
          (other->device->plugin == plugin && plugin->waits_across_devices));
}

/* The first copy or launch, unless the ring is full or a wait has to be sat out here. */
static step *ready_step(const job_stream *s) {
  step *first = STAILQ_FIRST(&s->queued), *work = first;
  while (work && kind_of(work) == RECORD_WAIT)
    work = STAILQ_NEXT(work, next);
  if (!work)
    return NULL;
  const copy_record *copy = copy_of(work);
  if (is_staged(copy) && copy->ring_end - s->ring_finished > RING_BYTES - RING_REACH)
    return NULL;
  bool flows = is_flow(copy);
  for (; first != work; first = STAILQ_NEXT(first, next)) {
    const wait_record *wait = (const wait_record *)first->whole;
    const job_stream *other = stream_numbered(0, wait->other);
    if (!has_completed(other, wait->position) &&
        (flows || !plugin_can_wait(s, other, wait->position)))
      return NULL;
  }
  return !flows || has_completed(s, s->native->submitted) ? work : NULL;
}

static sluice_status advance_flow(job_stream *s, const copy_record *copy, bool *happened) {
  if (!s->is_flowing) {
    bool sends = copy->route == COPY_FLOW_OUT, pulls = copy->route == COPY_FROM_SERVER;
    int peer = pulls ? (int)copy->from_rank : 0;
    s->current =
        (transfer){s->device, .data = {(char *)(sends ? copy->from : copy->to), copy->bytes, peer,
                                       TAG_FIRST_STREAM + s->number, .sends = sends}};
    s->is_flowing = true;
    s->flow_start_ns = clock_now_ns();
    if (pulls) {
      pull_record *sent = mail_add(peer, RECORD_PULL, sizeof *sent);
      *sent = (pull_record){sent->header, s->number, copy->from_device, copy->from, copy->bytes};
    }
  }
  SLUICE_TRY(transfer_advance(&s->current, happened));
  s->is_flowing = !transfer_is_over(&s->current);
  return SLUICE_OK;
}

static void drop_first_queued(job_stream *s) {
  step *first = STAILQ_FIRST(&s->queued);
  STAILQ_REMOVE_HEAD(&s->queued, next);
  if (first == s->newest)
    s->newest = NULL;
  if (is_staged(copy_of(first)))
    STAILQ_INSERT_TAIL(&s->staging, first, next);
  else
    free(first);
}

static sluice_status submit_waits(job_stream *s) {
  for (const step *first; (first = STAILQ_FIRST(&s->queued)) && kind_of(first) == RECORD_WAIT;
       drop_first_queued(s)) {
    const wait_record *wait = (const wait_record *)first->whole;
    const job_stream *other = stream_numbered(0, wait->other);
    if (!has_completed(other, wait->position))
      TRY_WITH_ROOM(s->device->plugin->wait(s->native, other->native, wait->position));
  }
  return SLUICE_OK;
}

static sluice_status start_timing(job_stream *s, order ordered, bool has_flowed) {
  if (!ordered.timed_positions)
    return SLUICE_OK;
  timed_span *span = heap_zeroed(sizeof *span);
  span->last_position = s->native->submitted + ordered.timed_positions;
  span->flow_start_ns = has_flowed ? s->flow_start_ns : 0;
  STAILQ_INSERT_TAIL(&s->spans, span, next);
  return s->device->plugin->time(s->native, ordered.timed_positions, &span->interval);
}

/* A flow is over by now, and only takes its position. */
static sluice_status submit_copy(job_stream *s, const copy_record *copy) {
  sluice_copy local = {SLUICE_TO_DEVICE, (void *)copy->to, (void *)copy->from,
                       .bytes = is_flow(copy) ? 0 : copy->bytes};
  if (is_staged(copy) && !s->ring)
    TRY_WITH_ROOM(s->device->plugin->allocate(s->device->native, SLUICE_MEMORY_PINNED, RING_BYTES,
                                              (void **)&s->ring));
  if (is_staged(copy) && copy->route == COPY_INLINE_OUT) {
    local.direction = SLUICE_TO_HOST;
    local.to = place_in_ring(s, copy);
  } else if (is_staged(copy)) {
    local.from = memcpy(place_in_ring(s, copy), copy->tail, TAIL_BYTES(copy));
  } else if (copy->route == COPY_WITHIN_SERVER) {
    const served_device *source = object_find(0, copy->from_device, OBJECT_DEVICE).device;
    if (source->plugin != s->device->plugin)
      job_refuse(0, "a copy is between devices of two plugins");
    local.direction = SLUICE_DEVICE_TO_DEVICE;
    local.from_device = source->native;
  }
  SLUICE_TRY(start_timing(s, copy->order, is_flow(copy)));
  TRY_WITH_ROOM(s->device->plugin->copy(s->native, &local));
  return SLUICE_OK;
}

static sluice_status submit_launch(job_stream *s, const launch_record *launch) {
  object kernel = object_find(0, launch->kernel, OBJECT_KERNEL);
  if (kernel.device != s->device)
    job_refuse(0, "kernel %u is not on the device of stream %u", launch->kernel, s->number);
  sluice_launch local = {.kernel = kernel.native,
                         .argument_count = launch->argument_count,
                         .bases = (void *const *)launch->words,
                         .offsets = (const ptrdiff_t *)launch->words + launch->argument_count,
                         .without_environment = launch->without_environment,
                         .has_teams = launch->has_teams,
                         .trip_count = launch->trip_count,
                         .dynamic_shared_bytes = launch->dynamic_shared_bytes};
  memcpy(local.teams, launch->teams, sizeof local.teams);
  memcpy(local.threads, launch->threads, sizeof local.threads);
  SLUICE_TRY(start_timing(s, launch->order, false));
  TRY_WITH_ROOM(s->device->plugin->launch(s->native, &local));
  return SLUICE_OK;
}

/* Ends with a mark, so that nobody ever has to ask for one. */
static sluice_status submit_ready(job_stream *s, bool *happened) {
  step *work;
  for (int turn = 0; turn < STEPS_PER_TURN && (work = ready_step(s)); turn++) {
    const copy_record *copy = copy_of(work);
    if (is_flow(copy))
      SLUICE_TRY(advance_flow(s, copy, happened));
    if (s->is_flowing)
      break;
    SLUICE_TRY(submit_waits(s));
    SLUICE_TRY(copy ? submit_copy(s, copy) : submit_launch(s, (const launch_record *)work->whole));
    work->position = s->native->submitted;
    *happened = s->needs_mark = true;
    if (work->is_marked)
      SLUICE_TRY(mark_submitted(s));
    drop_first_queued(s);
  }
  return mark_submitted(s);
}

static void return_data(job_stream *s) {
  for (step *done; (done = STAILQ_FIRST(&s->staging)) && done->position <= s->completed;) {
    const copy_record *copy = copy_of(done);
    if (copy->route == COPY_INLINE_OUT) {
      data_record *sent = mail_add(0, RECORD_DATA, sizeof *sent + copy->bytes);
      sent->stream = s->number;
      memcpy(sent->tail, place_in_ring(s, copy), copy->bytes);
    }
    s->ring_finished = copy->ring_end;
    STAILQ_REMOVE_HEAD(&s->staging, next);
    free(done);
  }
}

static void return_times(job_stream *s) {
  for (timed_span *done; (done = STAILQ_FIRST(&s->spans)) && done->last_position <= s->completed;) {
    times_record *sent = mail_add(0, RECORD_TIMES, sizeof *sent);
    sent->stream = s->number;
    sent->end_ns = done->interval.end_ns;
    sent->start_ns = done->flow_start_ns ? done->flow_start_ns : done->interval.start_ns;
    STAILQ_REMOVE_HEAD(&s->spans, next);
    free(done);
  }
}

static void tell_progress(const job_stream *s, int rank) {
  progress_record *sent = mail_add(rank, RECORD_PROGRESS, sizeof *sent);
  sent->stream = s->number;
  sent->completed = s->completed;
}

static void tell_listeners(job_stream *s) {
  int told = 0;
  for (listener *due = TAILQ_FIRST(&s->listeners), *next; due && due->position <= s->completed;
       due = next) {
    next = TAILQ_NEXT(due, link);
    if (due->rank != told)
      tell_progress(s, due->rank);
    told = due->rank;
    TAILQ_REMOVE(&s->listeners, due, link);
    free(due);
  }
}

static sluice_status advance(job_stream *s, bool *happened) {
  SLUICE_TRY(submit_ready(s, happened));
  SLUICE_TRY(s->device->plugin->poll(s->native));
  uint64_t completed = s->native->completed;
  if (completed > s->completed) {
    s->completed = completed;
    return_data(s);
    return_times(s);
    tell_progress(s, 0);
    *happened = true;
  }
  tell_listeners(s);
  if (s->completed == s->received) {
    s->is_active = false;
    LIST_REMOVE(s, among_active);
  }
  return SLUICE_OK;
}

bool streams_advance(void) {
  bool happened = false;
  for (job_stream *s = LIST_FIRST(&active), *next; s; s = next) {
    next = LIST_NEXT(s, among_active);
    if (server_fails(advance(s, &happened)))
      return true;
  }
  return happened;
}
