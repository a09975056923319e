/* Turns positions into events, as late and as seldom as possible. */
#include "cuda/peers.h"
#include "cuda/stream.h"
#include "support/clock.h"

#include <sys/param.h>
#include <time.h>

enum {
  /* Times in nanoseconds. Waking from a sleep takes tens of microseconds. */
  PATIENT_SPIN = 100000,
  IMPATIENT_SPIN = 1000000,
  SHORTEST_PAUSE = 1000,
  SHORTEST_NAP = 20000,
  LONGEST_NAP = 1000000,
};

static CUevent event_of(const mark *held) {
  return (CUevent)held->handle;
}

/* Takes the driver's answer about `position`. A driver that has shut down, as the process exits,
 * has nothing left to wait for. */
static sluice_status conclude(cuda_stream *stream, uint64_t position, CUresult result) {
  if (result == CUDA_SUCCESS && atomic_load(&stream->device->follows_peers))
    result = peers_find_fault(stream->device);
  if (result != CUDA_ERROR_DEINITIALIZED)
    DEVICE_TRY(stream->device, result, "wait for the device");
  timing_read((sluice_stream *)stream);
  timeline_complete(&stream->line, position);
  return SLUICE_OK;
}

static CUresult record_and_list(cuda_stream *stream, mark *taken) {
  pthread_mutex_lock(&stream->record_lock);
  CUresult result = cuda.EventRecord(event_of(taken), stream->handle);
  if (result == CUDA_SUCCESS && !marks_append(&stream->line.marks, taken))
    result = CUDA_ERROR_OUT_OF_MEMORY;
  pthread_mutex_unlock(&stream->record_lock);
  return result;
}

/* Records an event that covers `position`, and holds it. The stream's context is current. */
static CUresult record(cuda_stream *stream, uint64_t position, bool sleeps, mark **held) {
  sluice_device *device = stream->device;
  mark *taken = mark_take(sleeps ? &device->sleeping_events : &device->spinning_events);
  if (!taken)
    return CUDA_ERROR_OUT_OF_MEMORY;
  taken->position = position;
  CUevent event = event_of(taken);
  unsigned flags = CU_EVENT_DISABLE_TIMING | (sleeps ? CU_EVENT_BLOCKING_SYNC : 0);
  CUresult result = event ? CUDA_SUCCESS : cuda.EventCreate(&event, flags);
  if (result == CUDA_SUCCESS) {
    taken->handle = (uintptr_t)event;
    result = record_and_list(stream, taken);
  }
  if (result == CUDA_SUCCESS)
    *held = taken;
  else
    mark_release(taken);
  return result;
}

static CUresult record_tail(cuda_stream *stream, bool sleeps, mark **held) {
  CUresult result = device_enter(stream->device);
  if (result != CUDA_SUCCESS)
    return result;
  return record(stream, timeline_submitted(&stream->line), sleeps, held);
}

void stream_advance(cuda_stream *stream) {
  uint64_t position = timeline_submitted(&stream->line) + 1;
  if (stream->timers.open)
    timing_stop(stream, position);
  atomic_store_explicit(&stream->line.counters.submitted, position, memory_order_release);
  mark *held;
  /* If this fails, whoever needs the answer records an event and meets the same error. */
  if (timeline_is_due_a_mark(&stream->line, position) &&
      record(stream, position, true, &held) == CUDA_SUCCESS)
    mark_release(held);
}

sluice_status stream_wait(sluice_stream *base, sluice_stream *other, uint64_t position) {
  cuda_stream *stream = cuda_stream_of(base), *producer = cuda_stream_of(other);
  if (timeline_follows(&stream->line, &producer->line, position))
    return SLUICE_OK;

  mark *held = timeline_hold_covering(&producer->line, position);
  if (!held && timeline_completed(&producer->line) >= position)
    return SLUICE_OK;
  if (!held)
    DEVICE_TRY(producer->device, record_tail(producer, false, &held), "record an event");
  if (producer->device != stream->device)
    peers_follow(stream->device, producer->device);
  uint64_t covered = held->position;
  CUresult result = device_enter(stream->device);
  if (result == CUDA_SUCCESS)
    result = cuda.StreamWaitEvent(stream->handle, event_of(held), 0);
  mark_release(held);
  DEVICE_TRY(stream->device, result, "order two streams");
  timeline_note_following(&stream->line, &producer->line, covered);
  return SLUICE_OK;
}

sluice_status stream_mark(sluice_stream *base, uint64_t position) {
  cuda_stream *stream = cuda_stream_of(base);
  if (timeline_covers(&stream->line, position))
    return SLUICE_OK;
  mark *held;
  CUresult result = record_tail(stream, true, &held);
  if (result != CUDA_SUCCESS)
    return conclude(stream, position, result);
  mark_release(held);
  return SLUICE_OK;
}

/* Takes a query's answer. The driver writes out what kernels have printed when the host
 * synchronises, not when it asks, and this one returns at once. */
static CUresult with_output(const cuda_stream *stream, const mark *held, CUresult answer) {
  bool flushes = answer == CUDA_SUCCESS && atomic_load(&stream->device->prints);
  return flushes ? cuda.EventSynchronize(event_of(held)) : answer;
}

static sluice_status query(timeline *line, const mark *held) {
  cuda_stream *stream = cuda_stream_of(&line->counters);
  CUresult result = device_enter(stream->device);
  if (result == CUDA_SUCCESS)
    result = with_output(stream, held, cuda.EventQuery(event_of(held)));
  return result == CUDA_ERROR_NOT_READY ? SLUICE_OK : conclude(stream, held->position, result);
}

sluice_status stream_poll(sluice_stream *base) {
  cuda_stream *stream = cuda_stream_of(base);
  if (timeline_completed(&stream->line) >= timeline_submitted(&stream->line))
    return SLUICE_OK;
  DEVICE_TRY(stream->device, atomic_load(&stream->device->fault), "wait for the device");
  return timeline_search(&stream->line, query);
}

/* Queries at growing intervals, for a query takes a lock that launches need. */
static CUresult spin_on(CUevent event, int64_t time) {
  int64_t start = now_ns(), waited = 0;
  CUresult result;
  while ((result = cuda.EventQuery(event)) == CUDA_ERROR_NOT_READY && waited < time)
    for (int64_t until = waited + MAX(waited / 8, SHORTEST_PAUSE); waited < until;
         waited = now_ns() - start)
      __builtin_ia32_pause();
  return result;
}

/* For an event that the driver would spin on. Oversleeps by about an eighth of the wait. */
static CUresult nap_on(CUevent event) {
  int64_t start = now_ns();
  CUresult result;
  while ((result = cuda.EventQuery(event)) == CUDA_ERROR_NOT_READY) {
    int64_t nap = SHORTEST_NAP + (now_ns() - start) / 8;
    nanosleep(&(struct timespec){.tv_nsec = MIN(nap, LONGEST_NAP)}, NULL);
  }
  return result;
}

static CUresult await(const cuda_stream *stream, const mark *held, bool patient) {
  bool sleeps = held->pool == &stream->device->sleeping_events;
  if (!patient && !sleeps)
    return cuda.EventSynchronize(event_of(held));
  /* With nothing queued behind the mark, the device idles for as long as waking takes. */
  if (held->position >= timeline_submitted(&stream->line)) {
    CUresult result = spin_on(event_of(held), patient ? PATIENT_SPIN : IMPATIENT_SPIN);
    if (result != CUDA_ERROR_NOT_READY)
      return with_output(stream, held, result);
  }
  return sleeps ? cuda.EventSynchronize(event_of(held))
                : with_output(stream, held, nap_on(event_of(held)));
}

sluice_status stream_sync(sluice_stream *base, uint64_t position, bool patient) {
  cuda_stream *stream = cuda_stream_of(base);
  if (timeline_completed(&stream->line) >= position)
    return SLUICE_OK;
  CUresult result = device_enter(stream->device);
  if (result != CUDA_SUCCESS)
    return conclude(stream, position, result);

  mark *held = timeline_hold_covering(&stream->line, position);
  if (!held) {
    if (timeline_completed(&stream->line) >= position)
      return SLUICE_OK;
    if (stream->kind == SLUICE_STREAM_BLOCKING && !patient) {
      uint64_t tail = timeline_submitted(&stream->line);
      return conclude(stream, tail, cuda.StreamSynchronize(stream->handle));
    }
    if ((result = record_tail(stream, patient, &held)) != CUDA_SUCCESS)
      return conclude(stream, position, result);
  }
  uint64_t covered = held->position;
  result = await(stream, held, patient);
  mark_release(held);
  return conclude(stream, covered, result);
}
