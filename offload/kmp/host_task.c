/* Explicit host tasks. They stay libomp's. The front hides a frame before each one's shared
 * variables, and wraps its routine to learn when it ends. */
#include "kmp/host_task.h"

#include "kmp/bridge.h"
#include "kmp/front.h"
#include "kmp/group.h"
#include "kmp/routine.h"
#include "kmp/target_task.h"

_Static_assert(sizeof(struct frame) % sizeof(void *) == 0, "the shared variables stay aligned");

static int32_t run_host_task(int32_t gtid, kmp_task *task);

struct frame *host_task_frame(const kmp_task *task) {
  return task->routine == run_host_task ? (struct frame *)task->shareds - 1 : NULL;
}

static void end_host_task(int32_t gtid, struct frame *frame) {
  SERVING_OTHER("the end of a task", NULL);
  /* A barrier does not wait for a task behind a gate once that task's parent has ended. */
  if (frame->has_gates)
    bridge_hold_for_host_children(gtid, frame);
  if (scope_count(frame->scope))
    group_adopt_orphan(gtid, frame);
  else
    scope_dispose(frame->scope);
  frame->scope = NULL;
}

static int32_t run_host_task(int32_t gtid, kmp_task *task) {
  struct frame *frame = (struct frame *)task->shareds - 1, *outer = running_frame;
  frame->key = llvm.task_slot(gtid);
  running_frame = frame;
  frame->routine(gtid, task);
  if (running_frame == frame && frame->scope) /* else it is untied, and goes on elsewhere */
    end_host_task(gtid, frame);
  running_frame = outer;
  return 0;
}

/* In a team of one, libomp counts a child as unfinished only if a sibling is unfinished when the
 * child is allocated, and its gate comes later. It always counts a detachable one. That flag would
 * leak an explicit parent and upset the count of a taskloop, so those children are not given a
 * gate. */
static bool needs_counting(const struct frame *parent, size_t task_bytes, kmp_routine routine) {
  return parent->alone && !parent->is_explicit && scope_count(parent->scope) &&
         (task_bytes < KMP_TASKLOOP_TASK_BYTES || routine_known(routine) == ROUTINE_DEPENDENT);
}

/* An outside thread leaves the end of a detached task in any thread's queue, where it can lie
 * behind a task that the owner may not run. libomp searches past such a task only in a team that
 * has had an untied one. */
static void note_detached_child(int32_t gtid, struct frame *parent) {
  if (!parent->has_detached && !parent->alone)
    llvm.task(&nowhere, gtid, bridge_task(gtid, KMP_TASK_UNQUEUED, sizeof(kmp_task), NULL));
  parent->has_detached = true;
}

kmp_task *front_task_alloc(const kmp_ident *where, int32_t gtid, int32_t flags, size_t task_bytes,
                           size_t shared_bytes, kmp_routine routine) {
  struct frame *parent = frame_current(gtid);
  if (parent && (flags & KMP_TASK_DETACHABLE))
    note_detached_child(gtid, parent);
  if (parent && needs_counting(parent, task_bytes, routine))
    flags |= KMP_TASK_DETACHABLE;
  if (parent && (flags & KMP_TASK_DETACHABLE))
    bridge_note_detachable(parent);
  if (!parent || (flags & KMP_TASK_FINAL))
    return llvm.task_alloc(where, gtid, flags, task_bytes, shared_bytes, routine);

  kmp_task *task = llvm.task_alloc(where, gtid, flags, task_bytes,
                                   sizeof(struct frame) + shared_bytes, run_host_task);
  struct frame *frame = task->shareds;
  *frame = (struct frame){.group = parent->group,
                          .asked = {flags, task_bytes, shared_bytes},
                          .routine = routine,
                          .alone = parent->alone,
                          .is_explicit = true,
                          .is_counted = flags & KMP_TASK_DETACHABLE};
  task->shareds = frame + 1;
  return task;
}

int32_t front_task(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  if (is_target_task(task))
    return target_task_submit(gtid, task, (depgraph_dependences){0});
  if (running_frame == (struct frame *)task->shareds - 1)
    running_frame = &no_frame; /* an untied task is queueing its own next part */
  return llvm.task(where, gtid, task);
}

static bool can_stand_behind_gate(const struct frame *parent, const kmp_task *task) {
  const struct frame *frame = host_task_frame(task);
  return !parent->alone || scope_holds(parent->scope) || (frame && frame->is_counted);
}

/* No compiler passes the second list. */
int32_t front_task_with_deps(const kmp_ident *where, int32_t gtid, kmp_task *task, int32_t count,
                             depgraph_dependence *list, int32_t unaliased_count,
                             depgraph_dependence *unaliased) {
  depgraph_dependences dependences = {list, count};
  if (is_target_task(task))
    return target_task_submit(gtid, task, dependences);
  SERVING_OTHER("task", where);
  struct frame *parent = frame_current(gtid);
  if (parent && scope_count(parent->scope) && scope_precedes_outside(parent->scope, dependences)) {
    if (can_stand_behind_gate(parent, task))
      return bridge_to_host(where, gtid, parent, task, dependences);
    if (host_task_frame(task))
      routine_learn(host_task_frame(task)->routine, ROUTINE_DEPENDENT);
    scope_wait_for(parent->scope, dependences);
  }
  if (parent)
    bridge_note_host_task(parent, dependences);
  return llvm.task_with_deps(where, gtid, task, count, list, unaliased_count, unaliased);
}

/* Between these two the compiler calls the routine itself. */
void front_begin_undeferred(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  llvm.begin_undeferred(where, gtid, task);
  struct frame *frame = host_task_frame(task);
  if (!frame)
    return;
  frame->key = llvm.task_slot(gtid);
  frame->outer = running_frame;
  running_frame = frame;
}

void front_complete_undeferred(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  struct frame *frame = host_task_frame(task);
  if (frame) {
    if (running_frame == frame && frame->scope)
      end_host_task(gtid, frame);
    running_frame = frame->outer;
  }
  llvm.complete_undeferred(where, gtid, task);
}
