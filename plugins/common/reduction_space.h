/* Device memory for reductions across teams: a launch environment, then its buffer. A stream runs
 * one kernel at a time, so its kernels take turns with one space. */
#ifndef COMMON_REDUCTION_SPACE_H
#define COMMON_REDUCTION_SPACE_H

#include "sluice/plugin.h"

typedef struct reduction_space {
  void *environment, *buffer;
  size_t buffer_bytes;
  bool prepared;                    /* for the plugin: the environment points at the buffer */
  struct reduction_space *outgrown; /* queued kernels may still use it */
} reduction_space;

/* Leaves in `*space`, which starts as null, one whose buffer has at least that many bytes. */
sluice_status reduction_space_reserve(reduction_space **space, sluice_device *device, size_t bytes);
void reduction_space_release(reduction_space *space, sluice_device *device);

#endif
