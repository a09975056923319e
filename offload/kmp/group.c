#include "kmp/group.h"

#include "base/thread.h"
#include "kmp/bridge.h"
#include "kmp/relay.h"
#include "kmp/seat.h"
#include "kmp/sharing.h"
#include "kmp/waits.h"

enum { HAS_KEEPER = 1, HAS_WAITER = 2, ORPHAN = 4 };
enum { MOST_ORPHANS = 1024 };
/* How long an ending task gives its kernels. Those that finish need no helper's wake-ups. And with
 * no keeper to nap in, its thread may go on to a wait of libomp's that never yields. */
enum { KEEPER_WAY_NS = 100000, RELAY_WAY_NS = 2000000 };

struct region_group {
  struct group group;
  struct seat seat;
};

/* By nesting level. A region's tasks may outlast the implicit task's frame, but not its thread. */
static _Thread_local VECTOR(struct group *) region_groups;

static void free_region_groups(void) {
  VECTOR_FOREACH (group, &region_groups)
    if ((*group)->state == 0)
      free(*group);
  free(region_groups.items);
  region_groups = (__typeof__(region_groups)){0};
  own_seat = NULL;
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
  SERVING_OTHER("parallel region", NULL);
  if (!region_groups.items)
    thread_at_exit(free_region_groups);
  size_t level = llvm.level();
  while (region_groups.count <= level)
    *VECTOR_PUSH(&region_groups) = heap_zeroed(sizeof(struct region_group));
  return region_groups.items[level];
}

struct seat *group_seat_of_region(void) {
  return &((struct region_group *)make_group_of_region())->seat;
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
};

static _Thread_local struct keeper *being_queued;

static void submit_keeper(int32_t gtid, struct group *group);

/* The keeper is always on top of the queue, so it lets another task run each time. While there is
 * none it naps, for the kernels of the CPU device need this processor. */
static bool try_to_leave(int32_t gtid, struct keeper *keeper) {
  keeper->idle_rounds = sharing_run_a_task(gtid) ? 0 : keeper->idle_rounds + 1;
  size_t only_keeper = HAS_KEEPER;
  if (atomic_compare_exchange_strong(&keeper->group->state, &only_keeper, 0))
    return true;
  sharing_idle(keeper->idle_rounds);
  return false;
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
  if (!queued)
    submit_keeper(gtid, keeper->group);
  return 0;
}

static void submit_keeper(int32_t gtid, struct group *group) {
  struct keeper *keeper =
      (struct keeper *)llvm.task_alloc(&nowhere, gtid, 0, sizeof *keeper, 0, keep);
  keeper->group = group;
  keeper->idle_rounds = 0;
  llvm.task(&nowhere, gtid, &keeper->task);
}

static void ensure_keeper(int32_t gtid, struct group *group) {
  if (atomic_load(&group->state) >= ORPHAN &&
      !(atomic_fetch_or(&group->state, HAS_KEEPER) & HAS_KEEPER))
    submit_keeper(gtid, group);
}

static void relayed_orphan_finished(int32_t gtid, void *group) {
  (void)gtid;
  orphan_finished(group);
}

static struct group *group_around(const struct frame *frame) {
  return frame->group ? frame->group : make_group_of_region();
}

void group_adopt_orphan(int32_t gtid, struct frame *ending) {
  struct group *group = group_around(ending);
  bool has_relay = !ending->alone && (ending->is_tracked || group->precedes_barrier);
  /* Each scope is bounded, but a producer may also run ahead by making many. */
  if (!scope_holds(ending->scope) &&
      (atomic_load(&group->state) / ORPHAN >= MOST_ORPHANS ||
       sharing_make_way(ending, has_relay ? RELAY_WAY_NS : KEEPER_WAY_NS))) {
    wait_for_scope(gtid, ending);
    scope_dispose(ending->scope);
    return;
  }
  atomic_fetch_add(&group->state, ORPHAN);
  if (has_relay) {
    kmp_task *shell = bridge_begin_shell(gtid, sizeof *shell);
    struct relay *relay = relay_arm(gtid, frame_lineage(ending), relayed_orphan_finished, group);
    bridge_end_shell(gtid, shell);
    scope_orphan(ending->scope, (struct callback){relay_fire, relay});
    return;
  }
  scope_orphan(ending->scope, (struct callback){orphan_finished, group});
  if (!ending->alone)
    ensure_keeper(gtid, group);
}

void group_adopt_descendants(int32_t gtid, struct frame *ending) {
  struct group *group = group_around(ending);
  if (group->precedes_barrier)
    return;
  atomic_fetch_add(&group->state, ORPHAN);
  lineage_call_after(&ending->lineage, orphan_finished, group);
  ensure_keeper(gtid, group);
}

void group_wait(int32_t gtid, struct frame *frame, struct group *group) {
  while (group && atomic_load(&group->state) >= ORPHAN) {
    struct vigil vigil;
    atomic_fetch_add(&group->state, ORPHAN); /* stands in until the waiter is in place */
    group->waiter = vigil_begin(gtid, frame, &vigil);
    atomic_fetch_or(&group->state, HAS_WAITER);
    orphan_finished(group);
    vigil_sit_out(gtid, frame, &vigil);
  }
}
