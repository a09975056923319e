/* Memory that the program has allocated or pinned by calling a routine. */
#ifndef MEMORY_ALLOCATION_H
#define MEMORY_ALLOCATION_H

#include "memory/pool.h"
#include "memory/range.h"

struct allocations {
  struct range_tree on_device; /* from the pool */
  struct range_tree on_host;   /* pinned or shared: copies reach it in stream order */
};

SLUICE_MUST_CHECK sluice_status allocation_make(struct device *device, sluice_memory kind,
                                                size_t bytes, void **address);
SLUICE_MUST_CHECK sluice_status allocation_free(struct device *device, sluice_memory kind,
                                                void *address);
SLUICE_MUST_CHECK sluice_status allocation_pin(struct device *device, void *address, size_t bytes);
SLUICE_MUST_CHECK sluice_status allocation_unpin(struct device *device, void *address);

/* With the device's lock held. */
static inline bool allocation_is_pinned(const struct allocations *all, uintptr_t begin,
                                        uintptr_t end) {
  const struct range *found = range_overlapping(&all->on_host, begin, end);
  return found && range_covers(found, begin, end);
}

/* After an allocation has failed, and without the device's lock: waits for the memory that queued
 * work still holds, and empties the pools. Returns whether to try again. Start `*attempts` at 0. */
bool allocation_make_room(struct device *device, unsigned *attempts);

#endif
