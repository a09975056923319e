#include "device/allocation.h"

#include "base/lock.h"
#include "base/report.h"
#include "device/device.h"

enum origin { POOLED, FROM_DRIVER, PINNED_IN_PLACE };

struct allocation {
  struct range range;
  enum origin origin;
  const sluice_plugin *plugin;
  struct block *block; /* if pooled */
};

/* Device memory is in its device's tree, under that lock. Host memory is here, under a leaf lock.
 * The count only spares most programs that lock: using memory is ordered after allocating it. */
static struct range_tree on_host;
static pthread_rwlock_t on_host_lock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_size_t on_host_count;

static struct allocation *describe(const struct device *device, enum origin origin, void *address,
                                   size_t bytes) {
  struct allocation *made = heap_zeroed(sizeof *made);
  made->range = (struct range){.begin = (uintptr_t)address, .end = (uintptr_t)address + bytes};
  made->origin = origin;
  made->plugin = device->plugin;
  return made;
}

/* Null if no such allocation begins there. */
static struct allocation *take_from(struct range_tree *tree, enum origin origin, void *address) {
  struct allocation *found = (struct allocation *)range_from(tree, (uintptr_t)address);
  if (!found || found->range.begin != (uintptr_t)address || found->origin != origin)
    return NULL;
  range_remove(tree, &found->range);
  return found;
}

static bool remember_on_host(struct allocation *made) {
  pthread_rwlock_wrlock(&on_host_lock);
  bool is_new = !range_overlapping(&on_host, made->range.begin, made->range.end);
  if (is_new)
    range_insert(&on_host, &made->range);
  else
    free(made);
  on_host_count += is_new;
  pthread_rwlock_unlock(&on_host_lock);
  return is_new;
}

static bool forget_on_host(enum origin origin, void *address) {
  pthread_rwlock_wrlock(&on_host_lock);
  struct allocation *found = take_from(&on_host, origin, address);
  bool known = found;
  on_host_count -= known;
  pthread_rwlock_unlock(&on_host_lock);
  free(found);
  return known;
}

bool allocation_any_on_host(void) {
  return on_host_count;
}

bool allocation_reset_lock(void) {
  bool had_no_writer = pthread_rwlock_tryrdlock(&on_host_lock) == 0;
  if (had_no_writer)
    pthread_rwlock_unlock(&on_host_lock);
  on_host_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
  return had_no_writer;
}

bool allocation_is_pinned(const struct device *device, uintptr_t begin, uintptr_t end) {
  if (!atomic_load_explicit(&on_host_count, memory_order_relaxed))
    return false;
  pthread_rwlock_rdlock(&on_host_lock);
  const struct allocation *found = (struct allocation *)range_overlapping(&on_host, begin, end);
  bool pinned = found && found->plugin == device->plugin && range_covers(&found->range, begin, end);
  pthread_rwlock_unlock(&on_host_lock);
  return pinned;
}

sluice_status allocation_make(struct device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  if (kind != SLUICE_MEMORY_DEVICE) {
    SLUICE_TRY(allocate_unpooled(device, kind, bytes, address));
    remember_on_host(describe(device, FROM_DRIVER, *address, bytes));
    return SLUICE_OK;
  }
  struct block *block;
  lock(&device->lock);
  pools_collect(device);
  sluice_status status = pool_take(&device->memory, bytes, &block);
  if (!status) {
    *address = block->address;
    struct allocation *made = describe(device, POOLED, *address, bytes);
    made->block = block;
    range_insert(&device->allocations, &made->range);
  }
  unlock(&device->lock);
  return status;
}

sluice_status allocation_free(struct device *device, sluice_memory kind, void *address) {
  bool known;
  if (kind == SLUICE_MEMORY_DEVICE) {
    lock(&device->lock);
    struct allocation *found = take_from(&device->allocations, POOLED, address);
    if ((known = found))
      pool_return(found->block, (token){0});
    unlock(&device->lock);
    free(found);
  } else if ((known = forget_on_host(FROM_DRIVER, address))) {
    device->plugin->release(device->native, kind, address);
  }
  return known
             ? SLUICE_OK
             : fail(SLUICE_INVALID, "%p was not allocated on device %d, or has been freed already",
                    address, device->descriptor.number);
}

sluice_status allocation_pin(struct device *device, void *address, size_t bytes) {
  if (!device->plugin->pin && !device->info.copies_pageable)
    return fail(SLUICE_UNSUPPORTED, "this device cannot pin the program's memory");
  if (!remember_on_host(describe(device, PINNED_IN_PLACE, address, bytes)))
    return fail(SLUICE_INVALID, "memory at %p is pinned already", address);
  sluice_status status =
      device->plugin->pin ? device->plugin->pin(device->native, address, bytes) : SLUICE_OK;
  if (status)
    forget_on_host(PINNED_IN_PLACE, address);
  return status;
}

sluice_status allocation_unpin(struct device *device, void *address) {
  if (!forget_on_host(PINNED_IN_PLACE, address))
    return fail(SLUICE_INVALID, "memory at %p is not pinned", address);
  return device->plugin->unpin ? device->plugin->unpin(device->native, address) : SLUICE_OK;
}
