/* Protocol. A stream's flight lock covers its list, `watched_until` and `helper_state`. It is a
 * leaf, taken alone or inside a scope's lock. Whoever takes a node off the list owns it.
 *
 * Nothing polls. Completions are noticed by a thread that waits for them, or by the stream's helper
 * if a host edge leaves the node. A helper is started when first needed and sleeps when idle. */
#include "sched/flight.h"

#include "base/lock.h"
#include "base/thread.h"
#include "sched/failure.h"
#include "sched/progress.h"

void flight_add(struct node *node, token until) {
  struct flight_list *list = &until.stream->flight.nodes;
  node->flight_position = until.position;
  lock(&until.stream->flight.lock);
  struct node *earlier = TAILQ_LAST(list, flight_list);
  while (earlier && earlier->flight_position > until.position)
    earlier = TAILQ_PREV(earlier, flight_list, in_flight);
  if (earlier && earlier->flight_position == until.position && !node->vertex.token.stream &&
      !earlier->vertex.token.stream) {
    STAILQ_INSERT_TAIL(&earlier->line, &node->vertex, in_queue);
    STAILQ_CONCAT(&earlier->line, &node->line);
  } else if (earlier)
    TAILQ_INSERT_AFTER(list, earlier, node, in_flight);
  else
    TAILQ_INSERT_HEAD(list, node, in_flight);
  unlock(&until.stream->flight.lock);
}

void flight_take_arrived(struct stream *stream, struct flight_list *arrived) {
  /* Read first: the landing then covers every copy that these positions were ordered after. */
  uint64_t completed = atomic_load_explicit(&stream->native->completed, memory_order_acquire);
  if (writebacks_land(&stream->device->writebacks, stream->device))
    device_failed(stream->device, NULL);
  lock(&stream->flight.lock);
  struct node *node;
  while ((node = TAILQ_FIRST(&stream->flight.nodes)) && node->flight_position <= completed) {
    TAILQ_REMOVE(&stream->flight.nodes, node, in_flight);
    TAILQ_INSERT_TAIL(arrived, node, in_flight);
  }
  unlock(&stream->flight.lock);
}

token flight_find(struct stream *stream, const struct node *wanted) {
  token found = {0};
  lock(&stream->flight.lock);
  const struct node *node;
  TAILQ_FOREACH (node, &stream->flight.nodes, in_flight) {
    const depgraph_node *behind = STAILQ_FIRST(&node->line);
    while (behind && behind != &wanted->vertex)
      behind = STAILQ_NEXT(behind, in_queue);
    if (node == wanted || behind)
      found = (token){stream, node->flight_position};
  }
  unlock(&stream->flight.lock);
  return found;
}

void flight_sync(token awaited) {
  if (token_sync(awaited, thread_is_ours()))
    device_failed(awaited.stream->device, NULL);
}

/* The oldest position rather than the watched one, for an earlier node may become watched later. */
static uint64_t next_wanted(struct stream *stream, bool *stopping) {
  lock(&stream->flight.lock);
  const struct node *oldest = TAILQ_FIRST(&stream->flight.nodes);
  uint64_t position = oldest ? oldest->flight_position : 0;
  if (position > stream->flight.watched_until)
    position = 0;
  *stopping = stream->flight.helper_state == HELPER_STOPPING;
  unlock(&stream->flight.lock);
  return position;
}

static void help(void *argument) {
  struct stream *stream = argument;
  SERVING_OTHER("the completion of target tasks", NULL);
  for (bool stopping = false;;) {
    uint32_t ticket = wakeup_prepare(&stream->flight.wanted);
    uint64_t position = next_wanted(stream, &stopping);
    if (position)
      progress_until((token){stream, position});
    else if (stopping)
      return;
    else
      wakeup_sleep(&stream->flight.wanted, ticket);
  }
}

static sluice_status start_helper(struct stream *stream) {
  phrase name = phrase_of("sluice-h%d.%u", stream->device->descriptor.number, stream->number);
  SLUICE_TRY(thread_start(&stream->flight.helper, name.text, stream->device->info.pci_address, help,
                          stream));
  stream->flight.helper_state = HELPER_RUNNING;
  return SLUICE_OK;
}

void flight_watch(token watched) {
  struct stream *stream = watched.stream;
  token_await_submission(watched);
  token_note_demand(watched);
  sluice_status status = stream->device->plugin->mark(stream->native, watched.position);
  lock(&stream->flight.lock);
  if (stream->flight.watched_until < watched.position)
    stream->flight.watched_until = watched.position;
  if (!status && stream->flight.helper_state == HELPER_NONE)
    status = start_helper(stream);
  unlock(&stream->flight.lock);
  if (status)
    device_failed(stream->device, NULL);
  wakeup_notify(&stream->flight.wanted);
}

void flight_stop_helper(struct stream *stream) {
  lock(&stream->flight.lock);
  bool running = stream->flight.helper_state == HELPER_RUNNING;
  if (running)
    stream->flight.helper_state = HELPER_STOPPING;
  unlock(&stream->flight.lock);
  if (!running)
    return;
  wakeup_notify(&stream->flight.wanted);
  pthread_join(stream->flight.helper, NULL);
  lock(&stream->flight.lock);
  stream->flight.helper_state = HELPER_NONE;
  token watched = {stream, stream->flight.watched_until};
  unlock(&stream->flight.lock);
  bool stopping;
  if (next_wanted(stream, &stopping)) /* another thread began to watch meanwhile */
    flight_watch(watched);
}
