/* The devices that have an OpenMP number. The registry adds them, and never takes one back. */
#ifndef DEVICE_NUMBERS_H
#define DEVICE_NUMBERS_H

#include "device/device.h"

enum { MOST_DEVICES = 256 };

/* A device is complete before the count is raised, with release order. */
extern struct device *numbered_devices[MOST_DEVICES];
extern atomic_int numbered_device_count;

static inline int devices_count(void) {
  return atomic_load_explicit(&numbered_device_count, memory_order_acquire);
}

#endif
