/* The CPU device and a team of several draw on the same processors. These keep the team's threads
 * from competing with kernels, or have them run the kernels. */
#ifndef KMP_SHARING_H
#define KMP_SHARING_H

#include "device/device.h"
#include "kmp/frame.h"
#include "map/operation.h"

static inline void sharing_note_operation(struct frame *frame, const operation *op) {
  const sluice_plugin *plugin = op->device->plugin;
  if (!frame->alone && op->construct.kind == CONSTRUCT_TARGET)
    frame->has_long_kernels = plugin->is_brief && !plugin->is_brief(&op->launch);
}

/* For an operation behind a host task: whether the thread that releases it should run its kernels.
 */
bool sharing_prefers_team(const struct frame *frame, const operation *op);

/* Leaves this processor to the task's kernels, if they are the CPU device's and the team leaves
 * them no other. Returns whether they have completed in that time. */
bool sharing_make_way(const struct frame *ending, uint64_t longest_ns);

/* For a thread that polls inside libomp. The first returns false if there seemed to be no task. The
 * second gives way, and now and then naps. */
bool sharing_run_a_task(int32_t gtid);
void sharing_idle(unsigned idle_rounds);

#endif
