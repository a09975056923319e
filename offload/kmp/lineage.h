/* The ancestry of tasks in a team of several, and a count of their unfinished descendants.
 *
 * libomp's barrier waits for the children of implicit tasks, and until each thread has once run out
 * of work. A thread that then steals is counted again, but not one that is handed a completion from
 * outside. So the descendants of a task that follows a gate or a detached task are tracked here.
 * With cancellation on all tasks are, for libomp may discard a keeper. An implicit task that
 * reaches a barrier with tracked descendants makes an anchor, a detached child that the last one
 * completes.
 *
 * Protocol. `parent` never changes. libomp keeps an explicit task's memory, and so its lineage,
 * while it has a descendant; an implicit task's lies in its seat. A hold is taken by the task
 * itself or by one who has a hold. It is dropped by a descendant in libomp, so on a thread of the
 * team. */
#ifndef KMP_LINEAGE_H
#define KMP_LINEAGE_H

#include "abi/kmp.h"

#include <stdatomic.h>
#include <stdbool.h>

struct lineage {
  struct lineage *parent; /* null for an implicit task */
  struct bell *bell;      /* for its children's next gate; see gate.c */
  atomic_size_t state;    /* holds, and whether their end is awaited */
  void (*notify)(void *); /* null: drop its hold on the parent */
  union {
    void *argument;
    kmp_routine destructor; /* of a tracked task: the compiler's, or null */
  };
};

/* A task descends from itself. */
static inline bool lineage_descends(const struct lineage *task, const struct lineage *ancestor) {
  while (task && task != ancestor)
    task = task->parent;
  return task;
}

static inline bool lineage_is_held(const struct lineage *task) {
  return atomic_load_explicit(&task->state, memory_order_acquire);
}

void lineage_hold(struct lineage *task);
void lineage_drop(struct lineage *task);
/* For the task itself. The call is made once no hold is left. */
void lineage_call_after(struct lineage *task, void (*notify)(void *), void *argument);
/* For an implicit task, before a call that may be a barrier. */
void lineage_anchor(int32_t gtid, struct lineage *root);

/* Tracks a wrapped task that was allocated with KMP_TASK_DESTRUCTOR, or libomp's copy of one. */
void lineage_track(kmp_task *task);
/* Call once the compiler has had its chance to set a destructor. */
void lineage_chain_destructor(kmp_task *task);

#endif
