#include "device/writeback.h"

#include "base/lock.h"
#include "device/device.h"
#include "support/idle.h"
#include "support/rows.h"

#include <sys/param.h>

void writebacks_init(struct writebacks *all) {
  STAILQ_INIT(&all->spare);
  all->landing = LOCK_INITIALIZER;
}

/* Only the holder of the device's lock writes, so no read-modify-write is needed. */
static void adjust(atomic_size_t *counter, int change) {
  size_t value = atomic_load_explicit(counter, memory_order_relaxed);
  atomic_store_explicit(counter, value + change, memory_order_release);
}

struct writeback *writeback_add(token copied, struct destination to, struct block *staging) {
  struct writebacks *all = &copied.stream->device->writebacks;
  uintptr_t begin = (uintptr_t)to.begin, end = begin + to.extent;
  for (struct writeback *older; (older = writeback_overlapping(all, begin, end));) {
    range_remove(&all->latest, &older->host);
    older->superseded = true;
    begin = MIN(begin, older->host.begin);
    end = MAX(end, older->host.end);
  }
  struct writeback *added = idle_end(STAILQ_FIRST(&all->spare), sizeof *added);
  if (added)
    STAILQ_REMOVE_HEAD(&all->spare, in_stream);
  else
    added = heap_zeroed(sizeof *added);
  added->host.begin = begin;
  added->host.end = end;
  added->superseded = false;
  added->to = to;
  added->token = copied;
  added->staging = staging;
  added->forwarded = (token){0};
  added->holes.count = 0;
  range_insert(&all->latest, &added->host);
  STAILQ_INSERT_TAIL(&copied.stream->writebacks, added, in_stream);
  adjust(&all->count, 1);
  adjust(&all->staged_count, staging != NULL);
  return added;
}

static void forget_oldest(struct stream *stream) {
  struct writebacks *all = &stream->device->writebacks;
  struct writeback *arrived = STAILQ_FIRST(&stream->writebacks);
  STAILQ_REMOVE_HEAD(&stream->writebacks, in_stream);
  if (!arrived->superseded)
    range_remove(&all->latest, &arrived->host);
  if (arrived->staging) {
    pool_return(arrived->staging, arrived->forwarded);
    adjust(&all->staged_count, -1);
  }
  adjust(&all->count, -1);
  STAILQ_INSERT_HEAD(&all->spare, arrived, in_stream);
  idle_begin(arrived, sizeof *arrived);
}

/* Returns the oldest that is left. */
static struct writeback *collect_direct(struct stream *stream) {
  struct writeback *oldest;
  while ((oldest = STAILQ_FIRST(&stream->writebacks)) && !oldest->staging &&
         token_done(oldest->token))
    forget_oldest(stream);
  return oldest;
}

void writebacks_collect(struct device *device) {
  for (struct stream *stream = device_streams(device);
       stream && atomic_load_explicit(&device->writebacks.count, memory_order_relaxed);
       stream = stream->next)
    collect_direct(stream);
}

static void unpack(const struct writeback *landing) {
  const struct destination *to = &landing->to;
  const char *staged = landing->staging->address;
  if (to->rows) {
    copy_rows(to->bytes / to->rows, to->begin, to->pitch, staged, to->bytes / to->rows, to->rows);
    return;
  }
  uintptr_t begin = (uintptr_t)to->begin, end = begin + to->bytes, at = begin;
  VECTOR_FOREACH (hole, &landing->holes) {
    if (hole->begin > at)
      memcpy((void *)at, staged + (at - begin), hole->begin - at);
    at = MAX(at, hole->end);
  }
  if (end > at)
    memcpy((void *)at, staged + (at - begin), end - at);
}

/* Enters and leaves with the device's lock. Only a landing removes a staged record. */
static sluice_status land_stream(struct device *device, struct stream *stream) {
  bool polled = false;
  for (struct writeback *oldest; (oldest = collect_direct(stream));) {
    bool arrived = oldest->staging && token_done(oldest->token);
    if (!arrived && polled && !token_done(oldest->token))
      break;
    unlock(&device->lock);
    sluice_status status = SLUICE_OK;
    if (arrived)
      unpack(oldest);
    else
      status = device->plugin->poll(stream->native);
    lock(&device->lock);
    SLUICE_TRY(status);
    if (arrived)
      forget_oldest(stream);
    else
      polled = true;
  }
  return SLUICE_OK;
}

sluice_status writebacks_land_staged(struct device *device) {
  sluice_status status = SLUICE_OK;
  lock(&device->writebacks.landing);
  lock(&device->lock);
  for (struct stream *stream = device_streams(device); stream && !status; stream = stream->next)
    status = land_stream(device, stream);
  unlock(&device->lock);
  unlock(&device->writebacks.landing);
  return status;
}
