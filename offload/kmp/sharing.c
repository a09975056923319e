#include "kmp/sharing.h"

#include "base/placement.h"
#include "sched/scope.h"
#include "sched/steering.h"
#include "trace/clock.h"

#include <sys/param.h>

/* A stream's thread would cost three wake-ups for each kernel. The team must be able to run as many
 * side by side. A data operation stands for the kernels that it is likely to lead to. */
bool sharing_prefers_team(const struct frame *frame, const operation *op) {
  return frame->has_long_kernels && op->device->plugin->is_brief && !steers_nodes() &&
         llvm.team_size() >= MIN(placement_processor_count(), (int)op->device->lane_count);
}

bool sharing_make_way(const struct frame *ending, uint64_t longest_ns) {
  if (!ending->has_long_kernels || llvm.team_size() < placement_processor_count())
    return false;
  uint64_t deadline = monotonic_ns() + longest_ns;
  for (unsigned idle = 0; !scope_is_done_on_devices(ending->scope); sharing_idle(idle++))
    if (monotonic_ns() > deadline)
      return false;
  return true;
}

bool sharing_run_a_task(int32_t gtid) {
  enum { SHORTEST_TASK_NS = 1000 };
  uint64_t start = monotonic_ns();
  llvm.taskyield(&nowhere, gtid, 0);
  return monotonic_ns() - start >= SHORTEST_TASK_NS;
}

void sharing_idle(unsigned idle_rounds) {
  enum { ROUNDS_BEFORE_NAP = 32, NAP_MICROSECONDS = 20 };
  if (idle_rounds % ROUNDS_BEFORE_NAP == ROUNDS_BEFORE_NAP - 1)
    usleep(NAP_MICROSECONDS);
  else
    sched_yield();
}
