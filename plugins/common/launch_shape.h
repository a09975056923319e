/* Chooses the grid of a launch. The choices are LLVM's, so programs tuned there stay tuned. */
#ifndef COMMON_LAUNCH_SHAPE_H
#define COMMON_LAUNCH_SHAPE_H

#include "common/environment.h"

typedef struct grid_limits {
  uint32_t warp_size;
  uint32_t default_threads, max_threads;
  uint32_t default_blocks, max_blocks;
} grid_limits;

/* What is fixed once a kernel is loaded on a device. */
typedef struct kernel_sizing {
  execution_mode mode;
  grid_limits limits;
} kernel_sizing;

typedef struct launch_shape {
  uint32_t blocks[3], threads[3];
  uint32_t dynamic_shared_bytes;
} launch_shape;

/* Narrows the device's limits by the kernel's and by the user's settings. */
kernel_sizing kernel_sizing_make(const kernel_environment *environment, grid_limits device);

launch_shape launch_shape_choose(const kernel_sizing *kernel, const sluice_launch *launch);

#endif
