/* One OpenMP device.
 *
 * Protocol. The device's lock covers its mappings, pools, write-backs and stream positions. An
 * operation takes it once, to plan and to reserve positions, and submits to the plugin after
 * releasing it. So operations take effect in the order in which they held the lock, and a token
 * only ever waits for tokens reserved earlier: waits on the device form no cycle.
 *
 * Lock order: registry, turnstiles, write-back landing, device. A scope's lock and a stream's
 * flight lock are never held together with any of these. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "base/settings.h"
#include "depgraph/depgraph.h"
#include "device/admission.h"
#include "device/allocation.h"
#include "device/pool.h"
#include "device/stream.h"
#include "device/table.h"
#include "device/writeback.h"

enum stream_role { ROLE_COMPUTE, ROLE_COPY_IN, ROLE_COPY_OUT, STREAM_ROLES };

struct device {
  /* Constant once the device has a number. */
  const sluice_plugin *plugin;
  int index; /* in the plugin */
  depgraph_device descriptor;
  sluice_device_info info;
  unsigned lane_count;
  const char *why_lost; /* or null; set only as the child of a fork begins */

  /* Written under the registry's lock, before the release store of `prepared`. */
  sluice_device *native;
  bool known_to_tool;
  _Atomic uint64_t prepared; /* the registry generation whose images it has loaded */
  /* The same, and again for each library that arrives while other threads use the device. */
  atomic_bool lacks_kernels;  /* some library has a region that cannot run here */
  atomic_bool unified_memory; /* the program requires unified_shared_memory */

  _Atomic(struct stream *) streams; /* newest first; grows until a hard pause */
  atomic_uint interop_objects;

  _Alignas(64) pthread_mutex_t lock;
  atomic_uint eager_marks; /* a hint, so it needs neither the lock nor any ordering */
  struct map_table table;
  struct stream *lanes[STREAM_ROLES][MOST_STREAMS]; /* null until used */
  VECTOR(struct stream *) blocking_streams;
  VECTOR(struct stream *) spare_interop_streams;
  struct writebacks writebacks;
  struct admission admission;
  struct range_tree allocations; /* made by the program */
  size_t cooling_blocks;
  struct pool memory, staging;
};

static inline struct stream *device_streams(struct device *device) {
  return atomic_load_explicit(&device->streams, memory_order_acquire);
}

/* With the device's lock held. */

bool device_holds_program_data(const struct device *device);
/* Leaves the device without streams, and returns their list. */
struct stream *device_take_streams(struct device *device);

/* A token that lies under later work can be waited for only along with that work, unless it was
 * marked in time. A chain never needs that, and each mark costs a driver call. So a device marks
 * every operation for a while after such a wait, and otherwise none. */
enum { FIRST_EAGER_MARKS = 32, EAGER_MARKS = 256 };

static inline void token_note_demand(token wanted) {
  if (atomic_load_explicit(&wanted.stream->native->submitted, memory_order_relaxed) >
      wanted.position)
    atomic_store_explicit(&wanted.stream->device->eager_marks, EAGER_MARKS, memory_order_relaxed);
}

static inline bool device_spend_eager_mark(struct device *device) {
  unsigned left = atomic_load_explicit(&device->eager_marks, memory_order_relaxed);
  if (left)
    atomic_store_explicit(&device->eager_marks, left - 1, memory_order_relaxed);
  return left;
}

#endif
