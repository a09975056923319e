/* Gives OpenMP numbers to the devices that some registered image fits, in order of registration.
 * Numbers are never taken back. Changes need the registry's lock. */
#ifndef REGISTRY_DEVICES_H
#define REGISTRY_DEVICES_H

#include "device/device.h"
#include "registry/library.h"

/* A device is complete before the count is raised, with release order. */
extern struct device *numbered_devices[MOST_DEVICES];
extern atomic_int numbered_device_count;

static inline int devices_count(void) {
  return atomic_load_explicit(&numbered_device_count, memory_order_acquire);
}

/* Fills in the library's placements. The failure says why an image found no device:
 * SLUICE_NOT_FOUND if the machine simply has no GPU, which is nothing to warn about. */
SLUICE_MUST_CHECK sluice_status devices_match(struct library *library);

#endif
