#include "sched/shortage.h"

#include "base/lock.h"
#include "device/numbers.h"
#include "sched/delayed.h"
#include "sched/failure.h"

/* A position that has not been submitted may be behind the caller's own. */
static void add_holder(token_set *holders, token holder, bool in_turn) {
  if (!in_turn || holder.position <= holder.stream->native->submitted)
    tokens_add(holders, holder);
}

/* The tokens after which memory comes back. */
static void add_holders(struct device *device, token_set *holders, bool in_turn) {
  for (struct stream *stream = device_streams(device); stream; stream = stream->next) {
    struct block *block;
    STAILQ_FOREACH (block, &stream->cooling, in_cooling)
      add_holder(holders, (token){stream, block->cools_until}, in_turn);
    struct writeback *pending;
    STAILQ_FOREACH (pending, &stream->writebacks, in_stream)
      add_holder(holders, pending->token, in_turn);
  }
}

/* Returns whether queued work was holding anything. */
static bool reclaim(struct device *device, bool in_turn) {
  token_set holders = {0};
  lock(&device->lock);
  add_holders(device, &holders, in_turn);
  unlock(&device->lock);
  TOKENS_FOREACH (holder, &holders)
    if (token_sync(*holder, false))
      device_failed(device, NULL);
  tokens_free(&holders);
  if (writebacks_land(&device->writebacks, device))
    device_failed(device, NULL);
  lock(&device->lock);
  writebacks_collect(device);
  pools_collect(device);
  pool_empty(&device->memory);
  pool_empty(&device->staging);
  unlock(&device->lock);
  return holders.count;
}

/* The first time concerns the device alone. But its siblings draw on the same pinned memory, and
 * those of the CPU on the same device memory. */
bool shortage_make_room(struct device *device, struct shortage *shortage) {
  enum { SURE_ATTEMPTS = 2, MOST_ATTEMPTS = 16 }; /* other threads may take what has been freed */
  if (++shortage->attempts > MOST_ATTEMPTS)
    return false;
  bool was_held = reclaim(device, shortage->in_turn);
  for (int number = 0; shortage->attempts > 1 && number < devices_count(); number++) {
    struct device *other = numbered_devices[number];
    if (other != device && other->plugin == device->plugin && !other->why_lost)
      was_held |= reclaim(other, shortage->in_turn);
  }
  if (!shortage->in_turn && !shortage->is_node)
    was_held |= delayed_await();
  return was_held || shortage->attempts <= SURE_ATTEMPTS;
}
