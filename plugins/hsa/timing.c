#include "hsa/timing.h"

#include "hsa/stream.h"
#include "support/clock.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

struct timer {
  mark *first, *last;
  sluice_interval *interval;
  STAILQ_ENTRY(timer) next;
};

/* One moment on both clocks. */
struct moment {
  uint64_t ticks, ns;
};

/* It tries again if the thread was interrupted between the two. */
static struct moment present_moment(void) {
  enum { TRIES = 8, CLOSE_NS = 5000 };
  struct moment now = {0};
  for (int i = 0; i < TRIES; i++) {
    now.ns = now_ns();
    hsa.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &now.ticks);
    if (now_ns() - now.ns < CLOSE_NS)
      break;
  }
  return now;
}

static uint64_t ns_at(struct moment now, uint64_t ticks) {
  return now.ns -
         (int64_t)(1e6 * (double)(int64_t)(now.ticks - ticks) / (double)hsa.ticks_per_millisecond);
}

sluice_status timing_request(sluice_stream *base, uint64_t positions, sluice_interval *interval) {
  stream_timers *timers = &stream_of(base)->timers;
  SLUICE_TRY(driver_state());
  if (!timers->used) {
    HSA_TRY(hsa.amd_profiling_async_copy_enable(true), "time copies");
    STAILQ_INIT(&timers->queued);
    STAILQ_INIT(&timers->spare);
    timers->used = true;
  }
  pthread_mutex_lock(&timers->lock);
  if ((timers->open = STAILQ_FIRST(&timers->spare)))
    STAILQ_REMOVE_HEAD(&timers->spare, next);
  pthread_mutex_unlock(&timers->lock);
  if (!timers->open && !(timers->open = malloc(sizeof *timers->open)))
    return PLUGIN_NO_HOST_MEMORY();
  *timers->open = (struct timer){.interval = interval};
  timers->open_until = base->submitted + positions;
  return SLUICE_OK;
}

sluice_status timing_prepare_queue(gpu_stream *stream) {
  if (!stream->queue->is_profiled)
    HSA_TRY(hsa.amd_profiling_set_profiler_enabled(stream->queue->handle, 1), "time kernels");
  stream->queue->is_profiled = true;
  return SLUICE_OK;
}

void timing_note(gpu_stream *stream, mark *done) {
  struct timer *timer = stream->timers.open;
  done->holders += timer->first ? 1 : 2;
  if (timer->first)
    mark_release(timer->last);
  else
    timer->first = done;
  timer->last = done;
}

void timing_advance(gpu_stream *stream, uint64_t position) {
  stream_timers *timers = &stream->timers;
  if (position != timers->open_until)
    return;
  pthread_mutex_lock(&timers->lock);
  STAILQ_INSERT_TAIL(&timers->queued, timers->open, next);
  pthread_mutex_unlock(&timers->lock);
  timers->open = NULL;
}

/* Leaves them alone if the runtime has none. */
static void read_stamps(const sluice_device *device, const mark *done, uint64_t *start,
                        uint64_t *end) {
  hsa_amd_profiling_async_copy_time_t copy;
  hsa_amd_profiling_dispatch_time_t kernel;
  if (done->pool == &device->copy_signals) {
    if (hsa.amd_profiling_get_async_copy_time(signal_of(done), &copy) == HSA_STATUS_SUCCESS)
      *start = copy.start, *end = copy.end;
  } else if (hsa.amd_profiling_get_dispatch_time(device->gpu->agent, signal_of(done), &kernel) ==
             HSA_STATUS_SUCCESS) {
    *start = kernel.start, *end = kernel.end;
  }
}

static void release_marks(const struct timer *timer) {
  if (!timer->first)
    return;
  mark_release(timer->first);
  mark_release(timer->last);
}

/* Work that left no stamp, such as an empty copy, takes no time. */
static void fill_in(gpu_stream *stream, const struct timer *timer) {
  struct moment now = present_moment();
  uint64_t start = now.ticks, end = now.ticks, unused;
  if (timer->first && timer->last) {
    read_stamps(stream->device, timer->last, &start, &end);
    if (timer->first != timer->last)
      read_stamps(stream->device, timer->first, &start, &unused);
  }
  /* Comparing the clocks anew must not make work on one stream seem to overlap. */
  uint64_t start_ns = MAX(ns_at(now, start), stream->timers.last_end_ns);
  stream->timers.last_end_ns = MAX(ns_at(now, end), start_ns);
  timer->interval->start_ns = start_ns;
  atomic_store_explicit(&timer->interval->end_ns, stream->timers.last_end_ns, memory_order_release);
}

void timing_read(sluice_stream *base) {
  gpu_stream *stream = stream_of(base);
  stream_timers *timers = &stream->timers;
  if (!timers->used || !driver_is_usable())
    return;
  pthread_mutex_lock(&timers->lock);
  for (struct timer *timer; (timer = STAILQ_FIRST(&timers->queued));) {
    if (timer->last && hsa.signal_load_scacquire(signal_of(timer->last)) != 0)
      break;
    fill_in(stream, timer);
    release_marks(timer);
    STAILQ_REMOVE_HEAD(&timers->queued, next);
    STAILQ_INSERT_HEAD(&timers->spare, timer, next);
  }
  pthread_mutex_unlock(&timers->lock);
}

/* The stream is idle, so every queued timer has been read. */
void timers_destroy(stream_timers *timers) {
  if (timers->open)
    release_marks(timers->open);
  free(timers->open);
  for (struct timer *timer = STAILQ_FIRST(&timers->spare), *later; timer; timer = later) {
    later = STAILQ_NEXT(timer, next);
    free(timer);
  }
}
