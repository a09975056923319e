#include "device/device.h"

bool device_holds_program_data(const struct device *device) {
  return !RB_EMPTY(&device->table.mappings) || !RB_EMPTY(&device->allocations);
}

struct stream *device_take_streams(struct device *device) {
  memset(device->lanes, 0, sizeof device->lanes);
  device->blocking_streams.count = device->spare_interop_streams.count = 0;
  device->admission.count = device->admission.bytes = 0;
  return atomic_exchange(&device->streams, NULL);
}
