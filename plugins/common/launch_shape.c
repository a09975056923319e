#include "common/launch_shape.h"

#include "common/host.h"

#include <sys/param.h>

/* A short loop is spread over more blocks, down to this many threads in each. */
enum { FEWEST_THREADS = 32 };

static uint32_t capped(uint32_t value, int64_t cap) {
  return cap > 0 && cap < value ? (uint32_t)cap : value;
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor) {
  return dividend ? (dividend - 1) / divisor + 1 : 1;
}

kernel_sizing kernel_sizing_make(const kernel_environment *environment, grid_limits device) {
  grid_limits limits = device;
  limits.max_blocks = capped(device.max_blocks, plugin_host->teams_limit);
  limits.max_threads =
      capped(capped(device.max_threads, plugin_host->threads_limit), environment->max_threads);
  if (environment->min_threads > (int64_t)device.default_threads)
    limits.default_threads = environment->min_threads;
  return (kernel_sizing){environment->mode, limits};
}

static uint32_t choose_threads(const kernel_sizing *kernel, uint64_t asked) {
  if (!asked)
    asked = kernel->limits.default_threads;
  else if (kernel->mode == MODE_GENERIC)
    asked += kernel->limits.warp_size; /* the team's main thread has a warp to itself */
  return MIN(asked, kernel->limits.max_threads);
}

static uint32_t spread_threads(uint32_t threads, uint64_t trips, uint32_t blocks) {
  uint32_t enough = FEWEST_THREADS;
  while (enough < threads && (uint64_t)enough * blocks < trips)
    enough *= 2;
  return MIN(enough, threads);
}

/* May lower `*threads`. */
static uint64_t choose_blocks(const kernel_sizing *kernel, const sluice_launch *launch,
                              uint32_t *threads) {
  uint64_t trips = launch->trip_count, usual = kernel->limits.default_blocks;
  uint32_t most = kernel->limits.max_blocks;
  if (!launch->has_teams)
    return 1;
  if (launch->teams[0])
    return MIN(launch->teams[0], most);
  /* Each thread runs one iteration, so fewer blocks would lose some. The driver refuses too many.
   */
  if (kernel->mode == MODE_SPMD_NO_LOOP)
    return MIN(divide_up(trips, *threads), UINT32_MAX);
  if (!trips)
    return MIN(usual, most);
  uint64_t needed = trips;
  if (kernel->mode == MODE_SPMD) {
    if (!launch->threads[0])
      *threads = spread_threads(*threads, trips, usual);
    needed = divide_up(trips, *threads);
  }
  return MIN(needed, MIN(usual, most));
}

launch_shape launch_shape_choose(const kernel_sizing *kernel, const sluice_launch *launch) {
  launch_shape shape = {
      .blocks = {1, 1, 1},
      .threads = {1, 1, 1},
      .dynamic_shared_bytes = MAX(launch->dynamic_shared_bytes, plugin_host->dynamic_shared_bytes),
  };
  if (kernel->mode == MODE_BARE) {
    for (int axis = 0; axis < 3; axis++) {
      shape.blocks[axis] = launch->has_teams ? MAX(launch->teams[axis], 1) : 1;
      shape.threads[axis] = MAX(launch->threads[axis], 1);
    }
    return shape;
  }
  shape.threads[0] = choose_threads(kernel, launch->threads[0]);
  shape.blocks[0] = choose_blocks(kernel, launch, &shape.threads[0]);
  return shape;
}
