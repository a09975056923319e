/* A GPU: its description, and the pools that its streams draw on. */
#ifndef HSA_DEVICE_H
#define HSA_DEVICE_H

#include "common/launch_shape.h"
#include "common/marks.h"
#include "hsa/agents.h"
#include "hsa/arguments.h"
#include "hsa/queue.h"

struct sluice_device {
  int index;
  const gpu *gpu;
  grid_limits limits;
  uint64_t resident_warps, clock_hertz;
  mark_pool packet_signals, copy_signals; /* only the latter can report a failure */
  argument_pool arguments;
  queue_pool queues;
};

sluice_status device_describe(int index, sluice_device_info *info);
sluice_status device_fits_image(int index, const sluice_image *image);
sluice_status device_open(int index, sluice_device **opened);
void device_close(sluice_device *device);

#endif
