#include "kmp/group.h"

#include "base/thread.h"
#include "kmp/bridge.h"

enum { HAS_KEEPER = 1, HAS_WAITER = 2, ORPHAN = 4 };

/* By nesting level. A region's tasks may outlast the implicit task's frame, but not its thread. */
static _Thread_local VECTOR(struct group *) region_groups;

static void free_region_groups(void) {
  VECTOR_FOREACH (group, &region_groups)
    if ((*group)->state == 0)
      free(*group);
  free(region_groups.items);
  region_groups = (__typeof__(region_groups)){0};
}

struct group *group_of_region(void) {
  size_t level = region_groups.count ? llvm.level() : 0;
  return level < region_groups.count ? region_groups.items[level] : NULL;
}

bool group_any_region_has_orphans(void) {
  VECTOR_FOREACH (group, &region_groups)
    if ((*group)->state)
      return true;
  return false;
}

static struct group *make_group_of_region(void) {
  if (!region_groups.items)
    thread_at_exit(free_region_groups);
  size_t level = llvm.level();
  while (region_groups.count <= level)
    *VECTOR_PUSH(&region_groups) = heap_zeroed(sizeof(struct group));
  return region_groups.items[level];
}

static void orphan_finished(void *argument) {
  struct group *group = argument;
  size_t before = atomic_load(&group->state);
  while (!atomic_compare_exchange_weak(&group->state, &before,
                                       before == (ORPHAN | HAS_WAITER) ? 0 : before - ORPHAN)) {
  }
  if (before == (ORPHAN | HAS_WAITER)) /* the waiter cannot leave before this call */
    group->waiter.function(group->waiter.argument);
}

struct keeper {
  kmp_task task;
  struct group *group;
  int32_t last_thread;
};

/* libomp requeues a task that ends with its slot set, and runs the destructor at each end. */
static int32_t keep(int32_t gtid, kmp_task *task) {
  struct keeper *keeper = (struct keeper *)task;
  /* A thread gets a queue when it first submits. Without one it would pass the keeper to a thread
   * that libomp's barrier already counts as finished. */
  if (keeper->last_thread != gtid)
    llvm.task(&nowhere, gtid, bridge_task(gtid, 0, sizeof(kmp_task), NULL));
  keeper->last_thread = gtid;
  llvm.taskyield(&nowhere, gtid, 0); /* the keeper is always on top of the queue */
  size_t only_keeper = HAS_KEEPER;
  bool finished = atomic_compare_exchange_strong(&keeper->group->state, &only_keeper, 0);
  *llvm.task_slot(gtid) = finished ? NULL : keeper;
  if (!finished)
    sched_yield();
  return 0;
}

void group_adopt_orphan(int32_t gtid, struct frame *ending) {
  struct group *group = ending->group ? ending->group : make_group_of_region();
  atomic_fetch_add(&group->state, ORPHAN);
  scope_orphan(ending->scope, (struct callback){orphan_finished, group});
  if (ending->alone || atomic_load(&group->state) < ORPHAN ||
      (atomic_fetch_or(&group->state, HAS_KEEPER) & HAS_KEEPER))
    return;
  struct keeper *keeper = (struct keeper *)bridge_task(gtid, 0, sizeof *keeper, keep);
  keeper->group = group;
  keeper->last_thread = gtid;
  llvm.task(&nowhere, gtid, &keeper->task);
}

void group_wait(int32_t gtid, const struct frame *frame, struct group *group) {
  while (group && atomic_load(&group->state) >= ORPHAN) {
    struct vigil vigil;
    atomic_fetch_add(&group->state, ORPHAN); /* stands in until the waiter is in place */
    group->waiter = vigil_begin(gtid, frame, &vigil);
    atomic_fetch_or(&group->state, HAS_WAITER);
    orphan_finished(group);
    vigil_sit_out(gtid, &vigil);
  }
}
