#include "memory/allocation.h"

#include "base/lock.h"
#include "base/report.h"
#include "device/device.h"

struct allocation {
  struct range range;
  enum { POOLED, FROM_DRIVER, PINNED_IN_PLACE } origin;
  struct block *block; /* if pooled */
};

static struct range_tree *tree_for(struct device *device, int origin) {
  return origin == POOLED ? &device->allocations.on_device : &device->allocations.on_host;
}

static void remember(struct device *device, int origin, void *address, size_t bytes,
                     struct block *block) {
  struct allocation *made = heap_zeroed(sizeof *made);
  made->range = (struct range){.begin = (uintptr_t)address, .end = (uintptr_t)address + bytes};
  made->origin = origin;
  made->block = block;
  range_insert(tree_for(device, origin), &made->range);
}

/* Returns false if no such allocation begins there. */
static bool forget(struct device *device, int origin, void *address) {
  struct range_tree *tree = tree_for(device, origin);
  lock(&device->lock);
  struct allocation *found = (struct allocation *)range_from(tree, (uintptr_t)address);
  bool known = found && found->range.begin == (uintptr_t)address && (int)found->origin == origin;
  if (known) {
    range_remove(tree, &found->range);
    if (found->block)
      pool_return(found->block, (token){0});
    free(found);
  }
  unlock(&device->lock);
  return known;
}

static sluice_status try_to_make(struct device *device, sluice_memory kind, size_t bytes,
                                 void **address) {
  if (kind != SLUICE_MEMORY_DEVICE) {
    SLUICE_TRY(allocate_unpooled(device, kind, bytes, address));
    lock(&device->lock);
    remember(device, FROM_DRIVER, *address, bytes, NULL);
    unlock(&device->lock);
    return SLUICE_OK;
  }
  struct block *block;
  lock(&device->lock);
  pools_collect(device);
  sluice_status status = pool_take(&device->memory, bytes, &block);
  if (!status) {
    *address = block->address;
    remember(device, POOLED, *address, bytes, block);
  }
  unlock(&device->lock);
  return status;
}

sluice_status allocation_make(struct device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  sluice_status status;
  unsigned attempts = 0;
  do
    status = try_to_make(device, kind, bytes, address);
  while (status == SLUICE_NO_MEMORY && allocation_make_room(device, &attempts));
  return status;
}

sluice_status allocation_free(struct device *device, sluice_memory kind, void *address) {
  int origin = kind == SLUICE_MEMORY_DEVICE ? POOLED : FROM_DRIVER;
  if (!forget(device, origin, address))
    return fail(SLUICE_INVALID, "%p was not allocated on device %d, or has been freed already",
                address, device->descriptor.number);
  if (origin == FROM_DRIVER)
    device->plugin->release(device->native, kind, address);
  return SLUICE_OK;
}

sluice_status allocation_pin(struct device *device, void *address, size_t bytes) {
  uintptr_t begin = (uintptr_t)address;
  sluice_status status = SLUICE_OK;
  lock(&device->lock);
  if (range_overlapping(&device->allocations.on_host, begin, begin + bytes))
    status = fail(SLUICE_INVALID, "memory at %p is pinned already", address);
  else if (device->plugin->pin)
    status = device->plugin->pin(device->native, address, bytes);
  else if (!device->info.copies_pageable)
    status = fail(SLUICE_UNSUPPORTED, "this device cannot pin the program's memory");
  if (!status)
    remember(device, PINNED_IN_PLACE, address, bytes, NULL);
  unlock(&device->lock);
  return status;
}

sluice_status allocation_unpin(struct device *device, void *address) {
  if (!forget(device, PINNED_IN_PLACE, address))
    return fail(SLUICE_INVALID, "memory at %p is not pinned", address);
  return device->plugin->unpin ? device->plugin->unpin(device->native, address) : SLUICE_OK;
}

/* The tokens after which memory comes back. */
static void add_holders(struct device *device, token_set *holders) {
  for (struct stream *stream = device_streams(device); stream; stream = stream->next) {
    struct block *block;
    STAILQ_FOREACH (block, &stream->cooling, in_cooling)
      tokens_add(holders, (token){stream, block->cools_until});
    struct writeback *pending;
    STAILQ_FOREACH (pending, &stream->writebacks, in_stream)
      tokens_add(holders, pending->token);
  }
}

bool allocation_make_room(struct device *device, unsigned *attempts) {
  enum { MOST_ATTEMPTS = 16 }; /* other threads may take what has been freed */
  token_set holders = {0};
  lock(&device->lock);
  add_holders(device, &holders);
  unlock(&device->lock);
  bool again = ++*attempts == 1 || (holders.count && *attempts < MOST_ATTEMPTS);
  TOKENS_FOREACH (holder, &holders)
    again = again && token_sync(*holder, false) == SLUICE_OK;
  tokens_free(&holders);
  if (!again || writebacks_land(&device->writebacks, device))
    return false;
  lock(&device->lock);
  writebacks_collect(device);
  pools_collect(device);
  pool_trim(&device->memory);
  pool_trim(&device->staging);
  unlock(&device->lock);
  return true;
}
