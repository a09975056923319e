#include "cuda/timing.h"

#include "cuda/stream.h"
#include "support/clock.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

/* In nanoseconds. */
enum { ANCHOR_LIFE = 1000000000, PROMPT_ANSWER = 50000 };

struct timer {
  CUevent start, end;
  sluice_interval *interval;
  STAILQ_ENTRY(timer) next;
};

/* An idle stream may share a hardware queue with a busy one, so a late answer is no use. */
static void renew_anchor(device_clock *clock) {
  int64_t asked = clock->tried_ns = now_ns();
  CUresult result = cuda.EventRecord(clock->next_anchor, clock->idle);
  if (result != CUDA_SUCCESS)
    return;
  int64_t answered;
  do {
    result = cuda.EventQuery(clock->next_anchor);
    answered = now_ns();
  } while (result == CUDA_ERROR_NOT_READY && answered - asked < PROMPT_ANSWER);
  if (result != CUDA_SUCCESS || answered - asked >= PROMPT_ANSWER)
    return;
  CUevent old = clock->anchor;
  clock->anchor = clock->next_anchor;
  clock->next_anchor = old;
  clock->anchor_ns = answered;
}

static sluice_status start_clock(sluice_device *device) {
  static const char action[] = "start timing";
  device_clock *clock = &device->clock;
  if (!clock->idle)
    DEVICE_TRY(device, cuda.StreamCreate(&clock->idle, CU_STREAM_NON_BLOCKING), action);
  if (!clock->anchor)
    DEVICE_TRY(device, cuda.EventCreate(&clock->anchor, CU_EVENT_DEFAULT), action);
  if (!clock->next_anchor)
    DEVICE_TRY(device, cuda.EventCreate(&clock->next_anchor, CU_EVENT_DEFAULT), action);
  DEVICE_TRY(device, cuda.EventRecord(clock->anchor, clock->idle), action);
  DEVICE_TRY(device, cuda.EventSynchronize(clock->anchor), action);
  clock->anchor_ns = now_ns();
  return SLUICE_OK;
}

static sluice_status wind_clock(sluice_device *device) {
  device_clock *clock = &device->clock;
  pthread_mutex_lock(&clock->lock);
  sluice_status status = clock->anchor_ns ? SLUICE_OK : start_clock(device);
  if (status == SLUICE_OK && (!clock->tried_ns || now_ns() - clock->tried_ns > ANCHOR_LIFE))
    renew_anchor(clock);
  pthread_mutex_unlock(&clock->lock);
  return status;
}

static void free_timer(struct timer *timer, bool live) {
  if (live && timer->start)
    cuda.EventDestroy(timer->start);
  if (live && timer->end)
    cuda.EventDestroy(timer->end);
  free(timer);
}

static sluice_status take_timer(cuda_stream *stream, struct timer **taken) {
  stream_timers *timers = &stream->timers;
  if (!timers->used) {
    STAILQ_INIT(&timers->queued);
    STAILQ_INIT(&timers->spare);
    timers->used = true;
  }
  pthread_mutex_lock(&timers->lock);
  struct timer *timer = *taken = STAILQ_FIRST(&timers->spare);
  if (timer)
    STAILQ_REMOVE_HEAD(&timers->spare, next);
  pthread_mutex_unlock(&timers->lock);
  if (timer)
    return SLUICE_OK;
  if (!(timer = calloc(1, sizeof *timer)))
    return PLUGIN_NO_HOST_MEMORY();
  CUresult result = cuda.EventCreate(&timer->start, CU_EVENT_DEFAULT);
  if (result == CUDA_SUCCESS)
    result = cuda.EventCreate(&timer->end, CU_EVENT_DEFAULT);
  if (result == CUDA_SUCCESS)
    *taken = timer;
  else
    free_timer(timer, true);
  return device_check(stream->device, result, "create an event");
}

sluice_status timing_request(sluice_stream *base, uint64_t positions, sluice_interval *interval) {
  cuda_stream *stream = cuda_stream_of(base);
  stream_timers *timers = &stream->timers;
  DEVICE_ENTER(stream->device);
  SLUICE_TRY(wind_clock(stream->device));
  SLUICE_TRY(take_timer(stream, &timers->open));
  timers->open->interval = interval;
  timers->open_until = base->submitted + positions;
  timers->has_started = false;
  return SLUICE_OK;
}

/* If a record fails, the work goes untimed. */
void timing_start(cuda_stream *stream) {
  stream_timers *timers = &stream->timers;
  if (!timers->has_started)
    timers->has_started = cuda.EventRecord(timers->open->start, stream->handle) == CUDA_SUCCESS;
}

void timing_stop(cuda_stream *stream, uint64_t position) {
  stream_timers *timers = &stream->timers;
  if (position != timers->open_until)
    return;
  bool recorded =
      timers->has_started && cuda.EventRecord(timers->open->end, stream->handle) == CUDA_SUCCESS;
  pthread_mutex_lock(&timers->lock);
  if (recorded)
    STAILQ_INSERT_TAIL(&timers->queued, timers->open, next);
  else
    STAILQ_INSERT_TAIL(&timers->spare, timers->open, next);
  pthread_mutex_unlock(&timers->lock);
  timers->open = NULL;
}

static bool read_timer(cuda_stream *stream, const struct timer *timer) {
  device_clock *clock = &stream->device->clock;
  float length_ms, offset_ms;
  if (device_enter(stream->device) != CUDA_SUCCESS || cuda.EventQuery(timer->end) != CUDA_SUCCESS ||
      cuda.EventElapsedTime(&length_ms, timer->start, timer->end) != CUDA_SUCCESS)
    return false;
  pthread_mutex_lock(&clock->lock);
  CUresult result = cuda.EventElapsedTime(&offset_ms, clock->anchor, timer->start);
  int64_t anchor_ns = clock->anchor_ns;
  pthread_mutex_unlock(&clock->lock);
  if (result != CUDA_SUCCESS)
    return false;
  /* A new anchor must not make work on one stream seem to overlap. */
  int64_t start = MAX(anchor_ns + (int64_t)(1e6 * offset_ms), stream->timers.last_end_ns);
  stream->timers.last_end_ns = start + (int64_t)(1e6 * length_ms);
  timer->interval->start_ns = start;
  atomic_store_explicit(&timer->interval->end_ns, stream->timers.last_end_ns, memory_order_release);
  return true;
}

void timing_read(sluice_stream *base) {
  cuda_stream *stream = cuda_stream_of(base);
  stream_timers *timers = &stream->timers;
  if (!timers->used || cuda.forked)
    return;
  pthread_mutex_lock(&timers->lock);
  for (struct timer *timer; (timer = STAILQ_FIRST(&timers->queued)) && read_timer(stream, timer);) {
    STAILQ_REMOVE_HEAD(&timers->queued, next);
    STAILQ_INSERT_HEAD(&timers->spare, timer, next);
  }
  pthread_mutex_unlock(&timers->lock);
}

void timers_destroy(stream_timers *timers, bool live) {
  if (!timers->used)
    return;
  if (timers->open)
    free_timer(timers->open, live);
  STAILQ_CONCAT(&timers->spare, &timers->queued);
  for (struct timer *timer = STAILQ_FIRST(&timers->spare), *later; timer; timer = later) {
    later = STAILQ_NEXT(timer, next);
    free_timer(timer, live);
  }
}

void clock_destroy(device_clock *clock, bool live) {
  if (live && clock->idle)
    cuda.StreamSynchronize(clock->idle); /* an anchor that answered too late may still be queued */
  if (live && clock->anchor)
    cuda.EventDestroy(clock->anchor);
  if (live && clock->next_anchor)
    cuda.EventDestroy(clock->next_anchor);
  if (live && clock->idle)
    cuda.StreamDestroy(clock->idle);
}
