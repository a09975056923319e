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

/* Whether the program has pinned or shared memory, of any device. */
bool allocation_any_on_host(void);
/* In the child of a fork. Returns false if another thread was changing the records. */
bool allocation_reset_lock(void);

#endif
