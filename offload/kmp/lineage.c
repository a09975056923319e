#include "kmp/lineage.h"

#include "kmp/bridge.h"
#include "kmp/host_task.h"

enum { AWAITED = 1, HOLD = 2 };

void lineage_hold(struct lineage *task) {
  atomic_fetch_add(&task->state, HOLD);
}

void lineage_drop(struct lineage *task) {
  for (size_t state = task->state;;) {
    if (state != (HOLD | AWAITED)) {
      if (atomic_compare_exchange_weak(&task->state, &state, state - HOLD))
        return;
      continue;
    }
    /* Read first: an implicit task may await again as soon as the state is 0. */
    void (*notify)(void *) = task->notify;
    void *argument = task->argument;
    if (!atomic_compare_exchange_weak(&task->state, &state, 0))
      continue;
    if (notify) {
      notify(argument);
      return;
    }
    task = task->parent;
    state = task->state;
  }
}

void lineage_call_after(struct lineage *task, void (*notify)(void *), void *argument) {
  task->notify = notify;
  task->argument = argument;
  atomic_fetch_add(&task->state, HOLD | AWAITED);
  lineage_drop(task);
}

void lineage_anchor(int32_t gtid, struct lineage *root) {
  size_t state = root->state;
  if (!state || (state & AWAITED))
    return;
  kmp_task *anchor =
      bridge_task(gtid, KMP_TASK_UNQUEUED | KMP_TASK_DETACHABLE, sizeof *anchor, NULL);
  void *event = llvm.completion_event(&nowhere, gtid, anchor);
  llvm.task(&nowhere, gtid, anchor);
  lineage_call_after(root, llvm.fulfill_event, event);
}

/* libomp runs a destructor even if it discards the task. */
static int32_t end_tracked_task(int32_t gtid, kmp_task *task) {
  struct lineage *ended = &host_task_frame(task)->lineage;
  if (ended->destructor)
    ended->destructor(gtid, task);
  if (lineage_is_held(ended))
    lineage_call_after(ended, NULL, NULL);
  else
    lineage_drop(ended->parent);
  return 0;
}

void lineage_track(kmp_task *task) {
  lineage_hold(host_task_frame(task)->lineage.parent);
  task->destructor = end_tracked_task;
}

void lineage_chain_destructor(kmp_task *task) {
  if (task->destructor == end_tracked_task)
    return;
  host_task_frame(task)->lineage.destructor = task->destructor;
  task->destructor = end_tracked_task;
}
