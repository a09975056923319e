#include "kmp/group.h"

#include "base/thread.h"
#include "kmp/bridge.h"
#include "kmp/waits.h"
#include "trace/clock.h"

enum { HAS_KEEPER = 1, HAS_WAITER = 2, ORPHAN = 4 };
enum { MOST_ORPHANS = 1024 };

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

void group_forget_regions(void) {
  region_groups.count = 0;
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

/* An untied task that queues its own next part. That goes to the queue of a thread which the
 * barrier counts as busy, and a thief is counted again. */
struct keeper {
  kmp_task task;
  struct group *group;
  unsigned idle_rounds;
  bool relieved;
};

static _Thread_local struct keeper *being_queued;

static void submit_keeper(int32_t gtid, struct group *group);

/* The keeper is always on top of the queue, so it lets another task run each time. While there is
 * none it naps, for the kernels of the CPU device need this processor. */
static bool try_to_leave(int32_t gtid, struct keeper *keeper) {
  enum { SHORTEST_TASK_NS = 1000, ROUNDS_BEFORE_NAP = 32, NAP_MICROSECONDS = 20 };
  uint64_t start = monotonic_ns();
  llvm.taskyield(&nowhere, gtid, 0);
  keeper->idle_rounds = monotonic_ns() - start < SHORTEST_TASK_NS ? keeper->idle_rounds + 1 : 0;
  size_t only_keeper = HAS_KEEPER;
  keeper->relieved = atomic_compare_exchange_strong(&keeper->group->state, &only_keeper, 0);
  if (!keeper->relieved && keeper->idle_rounds % ROUNDS_BEFORE_NAP == ROUNDS_BEFORE_NAP - 1)
    usleep(NAP_MICROSECONDS);
  else if (!keeper->relieved)
    sched_yield();
  return keeper->relieved;
}

static int32_t keep(int32_t gtid, kmp_task *task) {
  struct keeper *keeper = (struct keeper *)task;
  if (being_queued == keeper) { /* the queue is full, and libomp will never queue this task again */
    being_queued = NULL;
    return 0;
  }
  if (try_to_leave(gtid, keeper))
    return 0;
  being_queued = keeper;
  llvm.task(&nowhere, gtid, task);
  bool queued = being_queued;
  being_queued = NULL;
  if (!queued) {
    keeper->relieved = true;
    submit_keeper(gtid, keeper->group);
  }
  return 0;
}

/* Cancellation skips the routine but not the destructor. A discarded task cannot yield, so other
 * threads must run what the orphans wait for. */
static int32_t keep_if_cancelled(int32_t gtid, kmp_task *task) {
  (void)gtid;
  struct keeper *keeper = (struct keeper *)task;
  size_t state = HAS_KEEPER;
  while (!keeper->relieved && !atomic_compare_exchange_strong(&keeper->group->state, &state, 0)) {
    state = HAS_KEEPER;
    sched_yield();
  }
  return 0;
}

static void submit_keeper(int32_t gtid, struct group *group) {
  struct keeper *keeper = (struct keeper *)llvm.task_alloc(&nowhere, gtid, KMP_TASK_DESTRUCTOR,
                                                           sizeof *keeper, 0, keep);
  keeper->task.destructor = keep_if_cancelled;
  keeper->group = group;
  keeper->idle_rounds = 0;
  keeper->relieved = false;
  llvm.task(&nowhere, gtid, &keeper->task);
}

void group_adopt_orphan(int32_t gtid, struct frame *ending) {
  struct group *group = ending->group ? ending->group : make_group_of_region();
  /* Each scope is bounded, but a producer may also run ahead by making many. And a keeper that may
   * be cancelled is best avoided, unless the scope could be waiting for a later event. */
  bool held = scope_holds(ending->scope);
  if (held ? !ending->alone && (!ending->has_detached || !ending->is_explicit) && llvm.can_cancel()
           : atomic_load(&group->state) / ORPHAN >= MOST_ORPHANS) {
    wait_for_scope(gtid, ending);
    scope_dispose(ending->scope);
    return;
  }
  atomic_fetch_add(&group->state, ORPHAN);
  scope_orphan(ending->scope, (struct callback){orphan_finished, group});
  if (!ending->alone && atomic_load(&group->state) >= ORPHAN &&
      !(atomic_fetch_or(&group->state, HAS_KEEPER) & HAS_KEEPER))
    submit_keeper(gtid, group);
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
