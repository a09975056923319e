/* Memory that the program has allocated or pinned by calling a routine. */
#ifndef DEVICE_ALLOCATION_H
#define DEVICE_ALLOCATION_H

#include "device/pool.h"
#include "device/range.h"

SLUICE_MUST_CHECK sluice_status allocation_make(struct device *device, sluice_memory kind,
                                                size_t bytes, void **address);
SLUICE_MUST_CHECK sluice_status allocation_free(struct device *device, sluice_memory kind,
                                                void *address);
SLUICE_MUST_CHECK sluice_status allocation_pin(struct device *device, void *address, size_t bytes);
SLUICE_MUST_CHECK sluice_status allocation_unpin(struct device *device, void *address);

/* Whether the device reaches this host memory directly: it is pinned or shared, by any device of
 * the same plugin. */
bool allocation_is_pinned(const struct device *device, uintptr_t begin, uintptr_t end);

#endif
