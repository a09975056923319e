#include "client/timeline.h"

#include "client/host_writes.h"
#include "client/stream.h"
#include "wire/job.h"
#include "wire/pace.h"

#include <inttypes.h>
#include <string.h>

/* MPI searches its unmatched messages one by one, so a stream starts only its first few flows. */
enum { FLOWS_AHEAD = 8 };

server_state *servers;

static VECTOR(remote_stream *) numbered;
static LIST_HEAD(, remote_stream) busy;

void streams_start(void) {
  servers = heap_zeroed(job_ranks * sizeof *servers);
}

remote_stream *timeline_create(int rank) {
  if (numbered.count == MOST_REMOTE_STREAMS)
    return NULL;
  remote_stream *s = heap_zeroed(sizeof *s);
  s->at = (remote_object){rank, numbered.count};
  STAILQ_INIT(&s->waits);
  STAILQ_INIT(&s->flows);
  STAILQ_INIT(&s->landings);
  STAILQ_INIT(&s->timings);
  *VECTOR_PUSH(&numbered) = s;
  return s;
}

void timeline_destroy(remote_stream *s) {
  numbered.items[s->at.handle] = NULL;
  free(s);
}

static uint64_t submitted(const remote_stream *s) {
  return atomic_load_explicit(&s->counters.submitted, memory_order_relaxed);
}

static uint64_t completed(const remote_stream *s) {
  return atomic_load_explicit(&s->counters.completed, memory_order_relaxed);
}

duty *timeline_add(remote_stream *s, duty_list *list) {
  duty *added = heap_zeroed(sizeof *added);
  added->position = submitted(s) + 1;
  STAILQ_INSERT_TAIL(list, added, next);
  return added;
}

static void drop_first(duty_list *list) {
  duty *first = STAILQ_FIRST(list);
  STAILQ_REMOVE_HEAD(list, next);
  free(first);
}

bool timeline_submit(remote_stream *s) {
  atomic_store_explicit(&s->counters.submitted, submitted(s) + 1, memory_order_release);
  if (s->is_busy)
    return false;
  s->is_busy = true;
  LIST_INSERT_HEAD(&busy, s, among_busy);
  return servers[s->at.rank].busy_streams++ == 0;
}

bool streams_are_busy(void) {
  return !LIST_EMPTY(&busy);
}

static remote_stream *stream_on(int sender, uint64_t number) {
  remote_stream *s = number < numbered.count ? numbered.items[number] : NULL;
  if (!s || s->at.rank != sender)
    job_refuse(sender, "that rank has no stream %" PRIu64, number);
  return s;
}

void streams_take_data(int sender, const void *whole) {
  const data_record *data = whole;
  remote_stream *s = stream_on(sender, data->stream);
  const duty *due = STAILQ_FIRST(&s->landings);
  if (!due || due->landing.bytes != TAIL_BYTES(data))
    job_refuse(sender, "no copy has asked for its %zu bytes of data", TAIL_BYTES(data));
  memcpy(due->landing.to, data->tail, due->landing.bytes);
  host_writes_remove(due->landing.to, due->landing.bytes);
  drop_first(&s->landings);
}

/* Two machines' clocks are matched only roughly, and drift. */
void streams_take_times(int sender, const void *whole) {
  const times_record *times = whole;
  remote_stream *s = stream_on(sender, times->stream);
  const duty *due = STAILQ_FIRST(&s->timings);
  if (!due)
    job_refuse(sender, "nobody has asked for its times");
  uint64_t ahead = servers[sender].clock_ahead_ns, asked = due->timing.asked_ns;
  uint64_t end = MAX(asked, MIN(times->end_ns - ahead, (uint64_t)clock_now_ns()));
  due->timing.interval->start_ns = MAX(asked, MIN(times->start_ns - ahead, end));
  atomic_store_explicit(&due->timing.interval->end_ns, end, memory_order_release);
  drop_first(&s->timings);
}

void streams_take_progress(int sender, const void *whole) {
  const progress_record *progress = whole;
  remote_stream *s = stream_on(sender, progress->stream);
  const duty *unlanded = STAILQ_FIRST(&s->landings);
  if (progress->completed < s->reported || progress->completed > submitted(s) ||
      (unlanded && unlanded->position <= progress->completed))
    job_refuse(sender, "a stream cannot have reached position %" PRIu64, progress->completed);
  s->reported = progress->completed;
}

static bool is_before(uint64_t position, const duty_list *list) {
  return STAILQ_EMPTY(list) || position < STAILQ_FIRST(list)->position;
}

static uint64_t last_before(uint64_t limit, const duty_list *list) {
  return is_before(limit, list) ? limit : STAILQ_FIRST(list)->position - 1;
}

static bool advance_flows(remote_stream *s) {
  bool happened = false, is_sending = false;
  duty *due = STAILQ_FIRST(&s->flows);
  for (int i = 0; due && i < FLOWS_AHEAD; i++, due = STAILQ_NEXT(due, next)) {
    if (due->copy.is_held &&
        !(completed(s) + 1 == due->position && is_before(due->position, &s->waits)))
      break;
    if (!due->copy.data.sends && (is_sending || !is_before(due->position, &s->waits)))
      break;
    happened |= flow_advance(&due->copy.data);
    is_sending |= due->copy.data.sends && !flow_is_over(&due->copy.data);
    if (!flow_is_posted(&due->copy.data))
      break;
  }
  while ((due = STAILQ_FIRST(&s->flows)) && flow_is_over(&due->copy.data)) {
    if (!due->copy.data.sends)
      host_writes_remove(due->copy.data.memory, due->copy.data.bytes);
    drop_first(&s->flows);
  }
  return happened;
}

static bool advance(remote_stream *s) {
  bool happened = false;
  for (const duty *due;
       (due = STAILQ_FIRST(&s->waits)) && completed(due->awaited.stream) >= due->awaited.position;
       happened = true)
    drop_first(&s->waits);
  happened |= advance_flows(s);
  uint64_t reached = last_before(last_before(s->reported, &s->waits), &s->flows);
  if (reached == completed(s))
    return happened;
  atomic_store_explicit(&s->counters.completed, reached, memory_order_release);
  if (reached == submitted(s)) {
    s->is_busy = false;
    LIST_REMOVE(s, among_busy);
    servers[s->at.rank].busy_streams--;
  }
  return true;
}

bool streams_advance(void) {
  bool happened = false;
  for (remote_stream *s = LIST_FIRST(&busy), *next; s; s = next) {
    next = LIST_NEXT(s, among_busy);
    happened |= advance(s);
  }
  return happened;
}
