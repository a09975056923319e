/* Asks a policy for a stream, and keeps the books that its questions need. The runtime and the
 * replay share it. The caller serialises all calls on one placer. */
#ifndef POLICY_PLACER_H
#define POLICY_PLACER_H

#include "device/device.h"
#include "sluice/policy.h"

/* A smaller copy stays with its kernel: the event between two streams would cost more. */
#define SMALLEST_OVERLAPPED ((size_t)32 << 10)

/* Of one device. All zero is new. */
typedef struct placer {
  _Alignas(64) uint64_t turns[STREAM_ROLES];
  uint64_t horizon_ns;        /* when the longest path placed so far is expected to end */
  struct forecast *forecasts; /* for each role and lane, if the policy measures */
} placer;

typedef struct lane_request {
  const sluice_policy *policy;
  const struct device *device; /* only its lanes and their positions are read */
  enum stream_role role;
  const token_set *predecessors;
  unsigned thread;
  uint64_t now_ns, expected_ns, remaining_ns; /* if the policy measures */
} lane_request;

/* The lane whose last work is a predecessor. Failing that, the lane with the same number as a
 * predecessor's on another device, so that a chain keeps to one lane of each. Otherwise -1. */
static inline int chained_lane(const struct device *device, enum stream_role role,
                               const token_set *predecessors) {
  struct stream *const *lanes = device->lanes[role];
  TOKENS_FOREACH (predecessor, predecessors)
    for (unsigned lane = 0; lane < device->lane_count; lane++)
      if (lanes[lane] && lanes[lane] == predecessor->stream &&
          lanes[lane]->reserved == predecessor->position)
        return (int)lane;
  TOKENS_FOREACH (predecessor, predecessors) {
    const struct device *peer = predecessor->stream->device;
    /* The peer may be opening another lane, under its own lock. */
    for (unsigned lane = 0; peer != device && lane < device->lane_count; lane++)
      if (__atomic_load_n(&peer->lanes[role][lane], __ATOMIC_RELAXED) == predecessor->stream)
        return (int)lane;
  }
  return -1;
}

/* The same; or else, while no lane is idle, a predecessor's lane that is about as free as any. */
int lane_to_follow(const struct device *device, enum stream_role role,
                   const token_set *predecessors);

/* Returns an index below the device's lane_count. */
unsigned placer_choose(placer *books, const lane_request *request);
void placer_free(placer *books);

#endif
