/* Puts packets and copies in order. */
#include "hsa/stream.h"

#include "hsa/memory.h"

#include <stdlib.h>

static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, gpu_stream) streams;

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind,
                            sluice_stream **created) {
  SLUICE_TRY(driver_state());
  gpu_stream *stream = malloc(sizeof *stream);
  if (!stream)
    return PLUGIN_NO_HOST_MEMORY();
  *stream = (gpu_stream){.device = device,
                         .kind = kind,
                         .submit_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                         .waits_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
  timeline_init(&stream->line);
  arguments_init(&stream->arguments, &device->arguments);
  STAILQ_INIT(&stream->waited);
  STAILQ_INIT(&stream->spare_waits);
  STAILQ_INIT(&stream->pending);
  pthread_mutex_lock(&streams_lock);
  LIST_INSERT_HEAD(&streams, stream, link);
  pthread_mutex_unlock(&streams_lock);
  *created = &stream->line.counters;
  return SLUICE_OK;
}

static void free_waits(signal_waits *list, bool holding) {
  for (signal_wait *wait = STAILQ_FIRST(list), *next; wait; wait = next) {
    next = STAILQ_NEXT(wait, link);
    if (holding)
      mark_release(wait->held);
    free(wait);
  }
}

/* Once the driver is broken, the device may still use what the stream holds, so all of it stays. */
void stream_destroy(sluice_stream *base) {
  gpu_stream *stream = stream_of(base);
  signal_wait *wait;
  /* A submission that failed may have left a step queued. */
  STAILQ_FOREACH (wait, &stream->pending, link)
    if (!wait->producer && driver_is_usable())
      signal_await(wait->held, true);
  if (!driver_is_usable())
    return;
  pthread_mutex_lock(&streams_lock);
  LIST_REMOVE(stream, link);
  pthread_mutex_unlock(&streams_lock);
  free_waits(&stream->pending, true);
  free_waits(&stream->waited, true);
  free_waits(&stream->spare_waits, false);
  timers_destroy(&stream->timers);
  timeline_destroy(&stream->line);
  arguments_destroy(&stream->arguments);
  reduction_space_release(stream->reduction, stream->device);
  if (stream->staging)
    memory_free(stream->staging);
  if (stream->queue)
    queue_give_back(&stream->device->queues, stream->queue);
  free(stream);
}

bool streams_have_unfinished_work(void) {
  bool unfinished = false;
  gpu_stream *stream;
  pthread_mutex_lock(&streams_lock);
  LIST_FOREACH (stream, &streams, link)
    unfinished |= timeline_completed(&stream->line) < timeline_submitted(&stream->line);
  pthread_mutex_unlock(&streams_lock);
  return unfinished;
}

/* A failed copy that holds anything up is one that some stream waits for. */
void streams_look_for_failed_copies(void) {
  gpu_stream *stream;
  signal_wait *wait;
  pthread_mutex_lock(&streams_lock);
  LIST_FOREACH (stream, &streams, link) {
    pthread_mutex_lock(&stream->waits_lock);
    STAILQ_FOREACH (wait, &stream->waited, link)
      if (!wait->producer || wait->held->pool == &wait->producer->device->copy_signals)
        signal_means_done(hsa.signal_load_scacquire(signal_of(wait->held)));
    pthread_mutex_unlock(&stream->waits_lock);
  }
  pthread_mutex_unlock(&streams_lock);
}

static sluice_status take_signal(mark_pool *pool, uint64_t position, mark **taken) {
  mark *held = mark_take(pool);
  if (!held)
    return PLUGIN_NO_HOST_MEMORY();
  held->position = position;
  hsa_signal_t signal = signal_of(held);
  hsa_status_t result = HSA_STATUS_SUCCESS;
  if (signal.handle)
    hsa.signal_silent_store_relaxed(signal, 1);
  else if ((result = hsa.signal_create(1, 0, NULL, &signal)) == HSA_STATUS_SUCCESS)
    held->handle = signal.handle;
  if (result != HSA_STATUS_SUCCESS) {
    mark_release(held);
    return driver_check(result, "create a signal");
  }
  *taken = held;
  return SLUICE_OK;
}

/* The device has the signal already, and it must not come back to the pool untracked. */
static sluice_status list_mark(gpu_stream *stream, mark *held) {
  if (marks_append(&stream->line.marks, held))
    return SLUICE_OK;
  driver_note_fault("the host has no memory left to keep track of it");
  return driver_state();
}

/* With the submit lock, as are the next two. */
static sluice_status need_queue(gpu_stream *stream) {
  return stream->queue ? SLUICE_OK : queue_take(&stream->device->queues, &stream->queue);
}

/* An unmarked last position is a packet, for every copy is marked. */
static sluice_status mark_last_position(gpu_stream *stream, mark **held) {
  mark *taken = NULL;
  SLUICE_TRY(driver_state());
  SLUICE_TRY(
      take_signal(&stream->device->packet_signals, timeline_submitted(&stream->line), &taken));
  sluice_status status = queue_barrier(
      stream->queue, &(hsa_barrier_and_packet_t){.completion_signal = signal_of(taken)});
  if (status == SLUICE_OK)
    status = list_mark(stream, taken);
  if (status == SLUICE_OK)
    *held = taken;
  return status;
}

/* Ends the submitter's turn. The mark is listed second, or `completed` could pass `submitted`. */
static sluice_status advance(gpu_stream *stream, mark *done) {
  if (stream->timers.open)
    timing_advance(stream, timeline_submitted(&stream->line) + 1);
  atomic_store_explicit(&stream->line.counters.submitted, timeline_submitted(&stream->line) + 1,
                        memory_order_release);
  if (done) {
    SLUICE_TRY(list_mark(stream, done));
    mark_release(done);
  }
  return SLUICE_OK;
}

sluice_status stream_hold_mark(gpu_stream *stream, uint64_t position, mark **held) {
  timeline *line = &stream->line;
  if ((*held = timeline_hold_covering(line, position)) || timeline_completed(line) >= position)
    return SLUICE_OK;
  sluice_status status = SLUICE_OK;
  pthread_mutex_lock(&stream->submit_lock);
  if (!(*held = timeline_hold_covering(line, position)) && timeline_completed(line) < position)
    status = mark_last_position(stream, held);
  pthread_mutex_unlock(&stream->submit_lock);
  return status;
}

hsa_queue_t *stream_native_queue(gpu_stream *stream) {
  pthread_mutex_lock(&stream->submit_lock);
  bool has_one = driver_is_usable() && need_queue(stream) == SLUICE_OK;
  pthread_mutex_unlock(&stream->submit_lock);
  return has_one ? stream->queue->handle : NULL;
}

static signal_wait *take_wait(gpu_stream *stream) {
  pthread_mutex_lock(&stream->waits_lock);
  signal_wait *wait = STAILQ_FIRST(&stream->spare_waits);
  if (wait)
    STAILQ_REMOVE_HEAD(&stream->spare_waits, link);
  pthread_mutex_unlock(&stream->waits_lock);
  return wait ? wait : malloc(sizeof *wait);
}

static void add_pending(gpu_stream *stream, signal_wait *wait, mark *held, gpu_stream *producer) {
  *wait = (signal_wait){
      .held = held, .producer = producer, .position = timeline_submitted(&stream->line) + 1};
  STAILQ_INSERT_TAIL(&stream->pending, wait, link);
}

static void hand_over_pending(gpu_stream *stream) {
  if (STAILQ_EMPTY(&stream->pending))
    return;
  pthread_mutex_lock(&stream->waits_lock);
  STAILQ_CONCAT(&stream->waited, &stream->pending);
  pthread_mutex_unlock(&stream->waits_lock);
}

static sluice_status follow(gpu_stream *stream, gpu_stream *producer, uint64_t position) {
  mark *held;
  SLUICE_TRY(stream_hold_mark(producer, position, &held));
  if (!held)
    return SLUICE_OK;
  signal_wait *wait = take_wait(stream);
  if (!wait) {
    mark_release(held);
    return PLUGIN_NO_HOST_MEMORY();
  }
  add_pending(stream, wait, held, producer);
  timeline_note_following(&stream->line, &producer->line, held->position);
  return SLUICE_OK;
}

sluice_status stream_wait(sluice_stream *base, sluice_stream *other, uint64_t position) {
  gpu_stream *stream = stream_of(base), *producer = stream_of(other);
  if (timeline_follows(&stream->line, &producer->line, position))
    return SLUICE_OK;
  stream->last_host_writer = timeline_submitted(&stream->line) + 1;
  return follow(stream, producer, position);
}

/* A step that is pending has done this already. */
static sluice_status follow_last_position(gpu_stream *stream) {
  const signal_wait *first = STAILQ_FIRST(&stream->pending);
  if (first && !first->producer)
    return SLUICE_OK;
  return follow(stream, stream, timeline_submitted(&stream->line));
}

/* `passed`, if not null, completes after them all. */
static sluice_status queue_pending(gpu_stream *stream, const mark *passed) {
  for (const signal_wait *wait = STAILQ_FIRST(&stream->pending); wait;) {
    hsa_barrier_and_packet_t barrier = {0};
    size_t room = sizeof barrier.dep_signal / sizeof *barrier.dep_signal;
    for (size_t i = 0; i < room && wait; i++, wait = STAILQ_NEXT(wait, link))
      barrier.dep_signal[i] = signal_of(wait->held);
    barrier.completion_signal = signal_of(wait ? NULL : passed);
    SLUICE_TRY(queue_barrier(stream->queue, &barrier));
  }
  hand_over_pending(stream);
  return SLUICE_OK;
}

static sluice_status queue_position(gpu_stream *stream, hsa_kernel_dispatch_packet_t *packet) {
  uint64_t position = timeline_submitted(&stream->line) + 1;
  mark *done = NULL;
  SLUICE_TRY(need_queue(stream));
  bool timed = packet && stream->timers.open;
  if (timed)
    SLUICE_TRY(timing_prepare_queue(stream));
  if (packet && (timed || stream->kind == SLUICE_STREAM_BLOCKING ||
                 timeline_is_due_a_mark(&stream->line, position)))
    SLUICE_TRY(take_signal(&stream->device->packet_signals, position, &done));
  /* From here on only a broken driver can fail. */
  if (!STAILQ_EMPTY(&stream->pending))
    SLUICE_TRY(queue_pending(stream, NULL));
  if (packet) {
    packet->completion_signal = signal_of(done);
    SLUICE_TRY(queue_dispatch(stream->queue, packet));
  }
  if (timed)
    timing_note(stream, done);
  stream->ends_with_copy = false;
  stream->last_host_writer = position;
  return advance(stream, done);
}

sluice_status stream_push_packet(gpu_stream *stream, hsa_kernel_dispatch_packet_t *packet) {
  if (stream->ends_with_copy)
    SLUICE_TRY(follow_last_position(stream));
  pthread_mutex_lock(&stream->submit_lock);
  sluice_status status = queue_position(stream, packet);
  pthread_mutex_unlock(&stream->submit_lock);
  return status;
}

/* Leaves one pending signal in place of all. */
static sluice_status join_pending(gpu_stream *stream) {
  signal_wait *wait = take_wait(stream);
  if (!wait)
    return PLUGIN_NO_HOST_MEMORY();
  mark *passed = NULL;
  pthread_mutex_lock(&stream->submit_lock);
  sluice_status status = need_queue(stream);
  if (status == SLUICE_OK)
    status = take_signal(&stream->device->packet_signals, timeline_submitted(&stream->line) + 1,
                         &passed);
  if (status == SLUICE_OK)
    status = queue_pending(stream, passed);
  pthread_mutex_unlock(&stream->submit_lock);
  if (status == SLUICE_OK)
    add_pending(stream, wait, passed, NULL);
  else
    free(wait);
  return status;
}

static sluice_status start_copy(gpu_stream *stream, const engine_copy *copy, mark **done) {
  /* The header states no limit, but newer runtimes keep a copy's signals in an array of five. */
  enum { MOST_SIGNALS = 5 };
  SLUICE_TRY(follow_last_position(stream));
  uint32_t count = 0;
  const signal_wait *wait;
  STAILQ_FOREACH (wait, &stream->pending, link)
    count++;
  if (count > MOST_SIGNALS)
    SLUICE_TRY(join_pending(stream));
  hsa_signal_t signals[MOST_SIGNALS];
  count = 0;
  STAILQ_FOREACH (wait, &stream->pending, link)
    signals[count++] = signal_of(wait->held);

  SLUICE_TRY(
      take_signal(&stream->device->copy_signals, timeline_submitted(&stream->line) + 1, done));
  hsa_status_t result =
      hsa.amd_memory_async_copy(copy->to, copy->to_agent, copy->from, copy->from_agent, copy->bytes,
                                count, count ? signals : NULL, signal_of(*done));
  if (result == HSA_STATUS_SUCCESS && stream->timers.open)
    timing_note(stream, *done);
  if (result == HSA_STATUS_SUCCESS)
    hand_over_pending(stream);
  else
    mark_release(*done);
  return driver_check(result, "copy");
}

sluice_status stream_push_copy(gpu_stream *stream, const engine_copy *copy) {
  mark *done;
  SLUICE_TRY(start_copy(stream, copy, &done));
  stream->ends_with_copy = true;
  pthread_mutex_lock(&stream->submit_lock);
  sluice_status status = advance(stream, done);
  pthread_mutex_unlock(&stream->submit_lock);
  return status;
}

sluice_status stream_push_step(gpu_stream *stream, const engine_copy *copy, const mark **done) {
  signal_wait *wait = take_wait(stream);
  if (!wait)
    return PLUGIN_NO_HOST_MEMORY();
  mark *held;
  sluice_status status = start_copy(stream, copy, &held);
  if (status != SLUICE_OK) {
    free(wait);
    return status;
  }
  add_pending(stream, wait, held, NULL);
  if (done)
    *done = held;
  return SLUICE_OK;
}

/* It completes under the lock, so that nobody finds it unfinished and unmarked. */
void stream_push_finished(gpu_stream *stream) {
  uint64_t position = timeline_submitted(&stream->line) + 1;
  hand_over_pending(stream);
  stream->ends_with_copy = false;
  pthread_mutex_lock(&stream->submit_lock);
  advance(stream, NULL);
  stream_complete(stream, position);
  pthread_mutex_unlock(&stream->submit_lock);
}

static bool take_finished_wait(gpu_stream *stream, uint64_t position, const mark *kept,
                               signal_wait *finished) {
  pthread_mutex_lock(&stream->waits_lock);
  signal_wait *wait = STAILQ_FIRST(&stream->waited);
  bool found = wait && wait->position <= position && wait->held != kept;
  if (found) {
    *finished = *wait;
    STAILQ_REMOVE_HEAD(&stream->waited, link);
    STAILQ_INSERT_HEAD(&stream->spare_waits, wait, link);
  }
  pthread_mutex_unlock(&stream->waits_lock);
  return found;
}

/* Completing the producers gives a stream that nobody asks about its signals and arguments back.
 * Waits lead only to earlier work, so the recursion is no deeper than there are streams. */
static void retire_waits(gpu_stream *stream, uint64_t position, const mark *kept) {
  for (signal_wait finished; take_finished_wait(stream, position, kept, &finished);) {
    if (finished.producer && timeline_completed(&finished.producer->line) < finished.held->position)
      stream_complete(finished.producer, finished.held->position);
    mark_release(finished.held);
  }
}

void stream_complete(gpu_stream *stream, uint64_t position) {
  if (stream->timers.used)
    timing_read(&stream->line.counters);
  if (timeline_complete(&stream->line, position))
    retire_waits(stream, position, NULL);
}

/* The next step may not have seen this one's signal yet, but all earlier ones are free. */
sluice_status stream_await_step(gpu_stream *stream, const mark *done) {
  SLUICE_TRY(signal_await(done, false));
  retire_waits(stream, UINT64_MAX, done);
  return SLUICE_OK;
}
