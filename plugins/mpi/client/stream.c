/* Turns a stream's operations into records. None of the submitting calls waits for a server. */
#include "client/stream.h"

#include "client/host_writes.h"
#include "client/session.h"
#include "client/timeline.h"
#include "wire/mail.h"
#include "wire/pace.h"

#include <string.h>

struct stream_counts stream_totals;

static remote_stream *remote(sluice_stream *stream) {
  return (remote_stream *)stream;
}

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind, sluice_stream **made) {
  SLUICE_TRY(session_enter());
  remote_stream *s = timeline_create(device->at.rank);
  if (s) {
    s->is_blocking = kind == SLUICE_STREAM_BLOCKING;
    new_stream_record *sent = mail_add(s->at.rank, RECORD_NEW_STREAM, sizeof *sent);
    *sent = (new_stream_record){sent->header, s->at.handle, device->at.handle, kind};
    *made = &s->counters;
  }
  session_exit();
  return s ? SLUICE_OK
           : PLUGIN_FAIL(SLUICE_FAILED, "a job has at most %d remote streams; lower SLUICE_STREAMS",
                         MOST_REMOTE_STREAMS);
}

void stream_destroy(sluice_stream *stream) {
  if (call_server(&(call){CALL_STREAM_DESTROY, .object = remote(stream)->at}) || session_enter())
    return;
  timeline_destroy(remote(stream));
  session_exit();
}

static void add_mark(const remote_stream *s, uint64_t position, int listener) {
  mark_record *sent = mail_add(s->at.rank, RECORD_MARK, sizeof *sent);
  *sent = (mark_record){sent->header, s->at.handle, listener, position};
}

/* A server marks whatever it has submitted last, so a mark is sent only once more work follows. */
static order next_order(remote_stream *s) {
  if (s->marked > s->reported)
    add_mark(s, s->marked, 0);
  s->marked = 0;
  order next = {s->at.handle, s->timed_positions};
  s->timed_positions = 0;
  return next;
}

/* An idle server gets its work at once. While it is busy, more gathers into one message. */
static sluice_status end_turn(remote_stream *s) {
  bool was_idle = timeline_submit(s);
  if (!s->is_blocking) {
    if (was_idle)
      mail_send(s->at.rank);
    session_hand_over();
  }
  session_exit();
  return SLUICE_OK;
}

static copy_record *add_copy(remote_stream *s, copy_route route, size_t bytes) {
  size_t tail_bytes = route == COPY_INLINE_IN ? bytes : 0;
  order next = next_order(s);
  copy_record *sent = mail_add(s->at.rank, RECORD_COPY, sizeof *sent + tail_bytes);
  sent->order = next;
  sent->route = route;
  sent->bytes = bytes;
  return sent;
}

static void add_flow(remote_stream *s, const void *host, size_t bytes, bool sends, bool is_held) {
  duty *due = timeline_add(s, &s->flows);
  due->copy.data =
      (flow){(char *)host, bytes, s->at.rank, TAG_FIRST_STREAM + s->at.handle, .sends = sends};
  due->copy.is_held = is_held;
  stream_totals.held_copies += is_held;
}

static void take_ring(remote_stream *s, copy_record *sent) {
  sent->ring_at = roundup(s->ring_end, _Alignof(max_align_t));
  if (sent->ring_at % RING_BYTES + sent->bytes > RING_BYTES)
    sent->ring_at = roundup(sent->ring_at, RING_BYTES);
  sent->ring_end = s->ring_end = sent->ring_at + sent->bytes;
}

static bool can_forward(const remote_stream *s, const host_write *pending, const char *from,
                        size_t bytes) {
  return pending->lane == s && s->ring_end - pending->ring_at <= RING_REACH &&
         from >= pending->begin && from + bytes <= pending->begin + pending->bytes;
}

static void copy_in(remote_stream *s, const sluice_copy *copy) {
  const char *from = copy->from;
  const host_write *pending = host_writes_overlapping(from, copy->bytes);
  copy_record *sent;
  if (pending && can_forward(s, pending, from, copy->bytes)) {
    sent = add_copy(s, COPY_FORWARDED, copy->bytes);
    sent->ring_at = pending->ring_at + (from - pending->begin);
    sent->ring_end = s->ring_end;
  } else if (pending || copy->bytes > MOST_INLINE_BYTES) {
    sent = add_copy(s, COPY_FLOW_IN, copy->bytes);
    add_flow(s, from, copy->bytes, true, pending);
  } else {
    sent = add_copy(s, COPY_INLINE_IN, copy->bytes);
    take_ring(s, sent);
    memcpy(sent->tail, from, copy->bytes);
  }
  sent->to = (uintptr_t)copy->to;
}

static void copy_out(remote_stream *s, const sluice_copy *copy) {
  const host_write *pending = host_writes_overlapping(copy->to, copy->bytes);
  bool is_held = pending && pending->lane != s;
  bool flows = is_held || copy->bytes > MOST_INLINE_BYTES;
  copy_record *sent = add_copy(s, flows ? COPY_FLOW_OUT : COPY_INLINE_OUT, copy->bytes);
  sent->from = (uintptr_t)copy->from;
  if (flows) {
    add_flow(s, copy->to, copy->bytes, false, pending);
  } else {
    take_ring(s, sent);
    duty *due = timeline_add(s, &s->landings);
    due->landing.to = copy->to;
    due->landing.bytes = copy->bytes;
  }
  host_writes_add((host_write){copy->to, copy->bytes, flows ? NULL : s, sent->ring_at});
}

static void copy_across(remote_stream *s, const sluice_copy *copy) {
  remote_object source = copy->from_device->at;
  copy_record *sent =
      add_copy(s, source.rank == s->at.rank ? COPY_WITHIN_SERVER : COPY_FROM_SERVER, copy->bytes);
  sent->to = (uintptr_t)copy->to;
  sent->from = (uintptr_t)copy->from;
  sent->from_rank = source.rank;
  sent->from_device = source.handle;
}

sluice_status stream_copy(sluice_stream *stream, const sluice_copy *copy) {
  remote_stream *s = remote(stream);
  SLUICE_TRY(session_enter());
  if (!copy->bytes) {
    add_copy(s, COPY_INLINE_IN, 0);
  } else if (copy->direction == SLUICE_DEVICE_TO_DEVICE) {
    copy_across(s, copy);
  } else {
    (copy->direction == SLUICE_TO_DEVICE ? copy_in : copy_out)(s, copy);
    stream_totals.host_bytes += copy->bytes;
  }
  return end_turn(s);
}

sluice_status stream_launch(sluice_stream *stream, const sluice_launch *launch) {
  remote_stream *s = remote(stream);
  uint32_t count = launch->argument_count;
  if (count > MOST_ARGUMENTS)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the kernel has %u arguments, and a remote device takes at most %d", count,
                       MOST_ARGUMENTS);
  SLUICE_TRY(session_enter());
  order next = next_order(s);
  launch_record *sent =
      mail_add(s->at.rank, RECORD_LAUNCH, sizeof *sent + 2 * sizeof *sent->words * count);
  sent->order = next;
  sent->trip_count = launch->trip_count;
  sent->kernel = launch->kernel->at.handle;
  memcpy(sent->teams, launch->teams, sizeof sent->teams);
  memcpy(sent->threads, launch->threads, sizeof sent->threads);
  sent->dynamic_shared_bytes = launch->dynamic_shared_bytes;
  sent->argument_count = count;
  sent->without_environment = launch->without_environment;
  sent->has_teams = launch->has_teams;
  for (uint32_t i = 0; i < count; i++) {
    sent->words[i] = (uintptr_t)launch->bases[i];
    sent->words[count + i] = launch->offsets[i];
  }
  return end_turn(s);
}

sluice_status stream_wait(sluice_stream *stream, sluice_stream *other, uint64_t position) {
  remote_stream *s = remote(stream), *producer = remote(other);
  if (s == producer || other->completed >= position)
    return SLUICE_OK;
  SLUICE_TRY(session_enter());
  duty *due = timeline_add(s, &s->waits);
  due->awaited.stream = producer;
  due->awaited.position = position;
  if (producer->at.rank != s->at.rank)
    add_mark(producer, position, s->at.rank);
  wait_record *sent = mail_add(s->at.rank, RECORD_WAIT, sizeof *sent);
  sent->order.stream = s->at.handle;
  sent->other = producer->at.handle;
  sent->position = position;
  session_exit();
  return SLUICE_OK;
}

sluice_status stream_mark(sluice_stream *stream, uint64_t position) {
  remote_stream *s = remote(stream);
  SLUICE_TRY(session_enter());
  s->marked = MAX(s->marked, position);
  session_exit();
  return SLUICE_OK;
}

sluice_status stream_poll(sluice_stream *stream) {
  if (stream->completed == stream->submitted)
    return SLUICE_OK;
  SLUICE_TRY(session_enter());
  session_poll();
  session_exit();
  return SLUICE_OK;
}

typedef struct token {
  const sluice_stream *stream;
  uint64_t position;
} token;

static bool is_complete(const void *what) {
  const token *awaited = what;
  return awaited->stream->completed >= awaited->position;
}

/* A helper thread is as eager as any: the device may be idle until it has its answer. */
sluice_status stream_sync(sluice_stream *stream, uint64_t position, bool patient) {
  (void)patient;
  token awaited = {stream, position};
  if (is_complete(&awaited))
    return SLUICE_OK;
  SLUICE_TRY(session_enter());
  sluice_status status = session_await(is_complete, &awaited);
  session_exit();
  return status;
}

/* By the quickest of a few round trips. A reading that fits between question and answer is taken
 * to be of the same clock. */
static sluice_status compare_clocks(int rank, int64_t *ahead_ns) {
  enum { ROUND_TRIPS = 8 };
  int64_t quickest = INT64_MAX;
  for (int i = 0; i < ROUND_TRIPS; i++) {
    call reading = {CALL_CLOCK, .object.rank = rank};
    int64_t asked = clock_now_ns();
    SLUICE_TRY(call_server(&reading));
    int64_t trip = clock_now_ns() - asked, since = (int64_t)(reading.values[0] - asked);
    if (trip < quickest) {
      quickest = trip;
      *ahead_ns = since >= 0 && since <= trip ? 0 : since - trip / 2;
    }
  }
  return SLUICE_OK;
}

sluice_status stream_time(sluice_stream *stream, uint64_t positions, sluice_interval *interval) {
  remote_stream *s = remote(stream);
  server_state *server = &servers[s->at.rank];
  SLUICE_TRY(session_enter());
  if (!server->knows_clock) {
    int64_t ahead_ns = 0;
    session_exit();
    SLUICE_TRY(compare_clocks(s->at.rank, &ahead_ns));
    SLUICE_TRY(session_enter());
    server->clock_ahead_ns = ahead_ns;
    server->knows_clock = true;
  }
  duty *due = timeline_add(s, &s->timings);
  due->timing.interval = interval;
  due->timing.asked_ns = clock_now_ns();
  s->timed_positions = MIN(positions, UINT32_MAX);
  session_exit();
  return SLUICE_OK;
}
