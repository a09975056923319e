/* Turns positions into events, as late and as seldom as possible. */
#include "cuda/peers.h"
#include "cuda/stream.h"

#include <sys/param.h>
#include <time.h>

enum {
  /* A stream that nobody asks about is still marked this often, so that a later question about an
   * old position does not have to wait for the newest. */
  MARK_PERIOD = 32,
  /* Times in nanoseconds. Waking from a sleep takes tens of microseconds. */
  PATIENT_SPIN = 100000,
  IMPATIENT_SPIN = 1000000,
  SHORTEST_PAUSE = 1000,
  SHORTEST_NAP = 20000,
  LONGEST_NAP = 1000000,
};

static uint64_t submitted(const cuda_stream *stream) {
  return atomic_load_explicit(&stream->counters.submitted, memory_order_acquire);
}

static uint64_t completed(const cuda_stream *stream) {
  return atomic_load_explicit(&stream->counters.completed, memory_order_acquire);
}

static uint64_t newest_mark(const cuda_stream *stream) {
  return atomic_load_explicit(&stream->marks.newest, memory_order_acquire);
}

static void complete(cuda_stream *stream, uint64_t position) {
  uint64_t known = completed(stream);
  while (known < position &&
         !atomic_compare_exchange_weak(&stream->counters.completed, &known, position)) {
  }
  marks_retire(&stream->marks, position);
}

/* Takes the driver's answer about `position`. A driver that has shut down, as the process exits,
 * has nothing left to wait for. */
static sluice_status conclude(cuda_stream *stream, uint64_t position, CUresult result) {
  if (result == CUDA_SUCCESS && atomic_load(&stream->device->follows_peers))
    result = peers_find_fault(stream->device);
  if (result != CUDA_ERROR_DEINITIALIZED)
    DEVICE_TRY(stream->device, result, "wait for the device");
  complete(stream, position);
  return SLUICE_OK;
}

static CUresult record_tail(cuda_stream *stream, bool sleeps, mark **held) {
  CUresult result = device_enter(stream->device);
  if (result != CUDA_SUCCESS)
    return result;
  return marks_record(&stream->marks, stream->handle, submitted(stream), sleeps, held);
}

/* Null also if the position completed a moment ago: a later mark must not stand in for its own. */
static mark *hold_covering(cuda_stream *stream, uint64_t position) {
  mark *held = marks_hold_covering(&stream->marks, position);
  if (!held || completed(stream) < position)
    return held;
  marks_release(&stream->marks, held);
  return NULL;
}

void timeline_advance(cuda_stream *stream) {
  uint64_t position = submitted(stream) + 1;
  atomic_store_explicit(&stream->counters.submitted, position, memory_order_release);
  mark *held;
  /* If this fails, whoever needs the answer records an event and meets the same error. */
  if (position >= MAX(newest_mark(stream), completed(stream)) + MARK_PERIOD &&
      marks_record(&stream->marks, stream->handle, position, true, &held) == CUDA_SUCCESS)
    marks_release(&stream->marks, held);
}

sluice_status timeline_wait(sluice_stream *base, sluice_stream *other, uint64_t position) {
  cuda_stream *stream = cuda_stream_of(base), *producer = cuda_stream_of(other);
  size_t slot = producer->id % AWAITED_SLOTS;
  if (stream == producer || completed(producer) >= position ||
      (stream->awaited[slot].id == producer->id && stream->awaited[slot].position >= position))
    return SLUICE_OK;

  mark *held = hold_covering(producer, position);
  if (!held && completed(producer) >= position)
    return SLUICE_OK;
  if (!held)
    DEVICE_TRY(producer->device, record_tail(producer, false, &held), "record an event");
  if (producer->device != stream->device)
    peers_follow(stream->device, producer->device);
  uint64_t covered = held->position;
  CUresult result = device_enter(stream->device);
  if (result == CUDA_SUCCESS)
    result = cuda.StreamWaitEvent(stream->handle, held->event, 0);
  marks_release(&producer->marks, held);
  DEVICE_TRY(stream->device, result, "order two streams");
  stream->awaited[slot].id = producer->id;
  stream->awaited[slot].position = covered;
  return SLUICE_OK;
}

sluice_status timeline_mark(sluice_stream *base, uint64_t position) {
  cuda_stream *stream = cuda_stream_of(base);
  if (newest_mark(stream) >= position || completed(stream) >= position)
    return SLUICE_OK;
  mark *held;
  CUresult result = record_tail(stream, true, &held);
  if (result != CUDA_SUCCESS)
    return conclude(stream, position, result);
  marks_release(&stream->marks, held);
  return SLUICE_OK;
}

/* Asks about the oldest mark, then the newest, and only then bisects: usually either nothing has
 * finished or everything has. */
sluice_status timeline_poll(sluice_stream *base) {
  cuda_stream *stream = cuda_stream_of(base);
  uint64_t known = completed(stream);
  if (known >= submitted(stream))
    return SLUICE_OK;
  DEVICE_TRY(stream->device, atomic_load(&stream->device->fault), "wait for the device");
  uint64_t unfinished = newest_mark(stream) + 1;
  if (unfinished <= known + 1)
    return SLUICE_OK;

  CUresult entered = device_enter(stream->device);
  mark *held;
  for (mark_choice choice = MARK_OLDEST;
       (held = marks_hold_before(&stream->marks, unfinished, choice));
       choice = choice == MARK_OLDEST ? MARK_NEWEST : MARK_MIDDLE) {
    uint64_t position = held->position;
    CUresult result = entered == CUDA_SUCCESS ? cuda.EventQuery(held->event) : entered;
    marks_release(&stream->marks, held);
    if (result == CUDA_ERROR_NOT_READY)
      unfinished = position;
    else
      SLUICE_TRY(conclude(stream, position, result));
  }
  return SLUICE_OK;
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Queries at growing intervals, for a query takes a lock that launches need. */
static CUresult spin_on(CUevent event, int64_t time) {
  int64_t start = now(), waited = 0;
  CUresult result;
  while ((result = cuda.EventQuery(event)) == CUDA_ERROR_NOT_READY && waited < time)
    for (int64_t until = waited + MAX(waited / 8, SHORTEST_PAUSE); waited < until;
         waited = now() - start)
      __builtin_ia32_pause();
  return result;
}

/* For an event that the driver would spin on. Oversleeps by about an eighth of the wait. */
static CUresult nap_on(CUevent event) {
  int64_t start = now();
  CUresult result;
  while ((result = cuda.EventQuery(event)) == CUDA_ERROR_NOT_READY) {
    int64_t nap = SHORTEST_NAP + (now() - start) / 8;
    nanosleep(&(struct timespec){.tv_nsec = MIN(nap, LONGEST_NAP)}, NULL);
  }
  return result;
}

static CUresult await(const cuda_stream *stream, const mark *held, bool patient) {
  if (!patient && !held->sleeps)
    return cuda.EventSynchronize(held->event);
  /* With nothing queued behind the mark, the device idles for as long as waking takes. */
  if (held->position >= submitted(stream)) {
    CUresult result = spin_on(held->event, patient ? PATIENT_SPIN : IMPATIENT_SPIN);
    if (result != CUDA_ERROR_NOT_READY)
      return result;
  }
  return held->sleeps ? cuda.EventSynchronize(held->event) : nap_on(held->event);
}

sluice_status timeline_sync(sluice_stream *base, uint64_t position, bool patient) {
  cuda_stream *stream = cuda_stream_of(base);
  if (completed(stream) >= position)
    return SLUICE_OK;
  CUresult result = device_enter(stream->device);
  if (result != CUDA_SUCCESS)
    return conclude(stream, position, result);

  mark *held = hold_covering(stream, position);
  if (!held) {
    if (completed(stream) >= position)
      return SLUICE_OK;
    if (stream->kind == SLUICE_STREAM_BLOCKING && !patient) {
      uint64_t tail = submitted(stream);
      return conclude(stream, tail, cuda.StreamSynchronize(stream->handle));
    }
    if ((result = record_tail(stream, patient, &held)) != CUDA_SUCCESS)
      return conclude(stream, position, result);
  }
  uint64_t covered = held->position;
  result = await(stream, held, patient);
  marks_release(&stream->marks, held);
  return conclude(stream, covered, result);
}
