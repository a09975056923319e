/* Follows a predecessor, for an edge within a stream costs nothing, and spreads independent work.
 */
#include "sched/policy.h"

#include "base/thread.h"

static uint64_t backlog(const struct stream *stream) {
  return stream ? stream->reserved -
                      atomic_load_explicit(&stream->native->completed, memory_order_relaxed)
                : 0;
}

unsigned policy_choose_lane(const struct device *device, enum stream_role role,
                            const token_set *predecessors) {
  struct stream *const *lanes = device->lanes[role];
  TOKENS_FOREACH (predecessor, predecessors)
    for (unsigned lane = 0; lane < device->lane_count; lane++)
      if (lanes[lane] == predecessor->stream && lanes[lane]->reserved == predecessor->position)
        return lane;

  /* Each thread starts at a lane of its own, so that threads share no stream while all are idle. */
  unsigned best = device->lane_count > 1 ? thread_ordinal() % device->lane_count : 0;
  uint64_t least = backlog(lanes[best]);
  for (unsigned lane = 0; lane < device->lane_count && least; lane++) {
    if (backlog(lanes[lane]) < least) {
      least = backlog(lanes[lane]);
      best = lane;
    }
  }
  return best;
}
