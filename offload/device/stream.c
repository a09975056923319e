#include "device/stream.h"

#include "base/lock.h"
#include "base/stats.h"
#include "device/device.h"

enum { CACHE_LINE = 64 };

sluice_status stream_create(struct device *device, sluice_stream_kind kind,
                            struct stream **created) {
  sluice_stream *native;
  SLUICE_TRY(device->plugin->stream_create(device->native, kind, &native));
  size_t bytes = (sizeof(struct stream) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
  struct stream *stream = heap_checked(aligned_alloc(CACHE_LINE, bytes));
  struct stream *newest = device_streams(device);
  *stream = (struct stream){.native = native,
                            .device = device,
                            .kind = kind,
                            .number = newest ? newest->number + 1 : 0,
                            .next = newest,
                            .flight.lock = LOCK_INITIALIZER};
  STAILQ_INIT(&stream->cooling);
  STAILQ_INIT(&stream->writebacks);
  TAILQ_INIT(&stream->flight.nodes);
  atomic_store_explicit(&device->streams, stream, memory_order_release);
  __atomic_store_n(created, stream, __ATOMIC_RELAXED); /* see chained_lane */
  return SLUICE_OK;
}

void token_await_submission_slowly(token reserved) {
  enum { NAP_MICROSECONDS = 50 };
  for (unsigned round = 0; atomic_load_explicit(&reserved.stream->native->submitted,
                                                memory_order_acquire) < reserved.position;)
    if (!wakeup_linger(&round))
      usleep(NAP_MICROSECONDS);
}

sluice_status token_sync(token awaited, bool patient) {
  if (token_done(awaited))
    return SLUICE_OK;
  stats_add(STAT_HOST_WAITS, 1);
  token_await_submission(awaited);
  return awaited.stream->device->plugin->sync(awaited.stream->native, awaited.position, patient);
}
