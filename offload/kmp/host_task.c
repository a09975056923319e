/* Explicit host tasks. They stay libomp's. The front hides a frame before each one's shared
 * variables, and wraps its routine to learn when it ends. */
#include "kmp/host_task.h"

#include "base/settings.h"
#include "kmp/bridge.h"
#include "kmp/front.h"
#include "kmp/gate.h"
#include "kmp/group.h"
#include "kmp/routine.h"
#include "kmp/seat.h"
#include "kmp/target_task.h"
#include "kmp/waits.h"
#include "sched/watchdog.h"

_Static_assert(sizeof(struct frame) % sizeof(void *) == 0, "the shared variables stay aligned");

static int32_t run_host_task(int32_t gtid, kmp_task *task);

struct frame *host_task_frame(const kmp_task *task) {
  return task->routine == run_host_task ? (struct frame *)task->shareds - 1 : NULL;
}

static void leave_children(int32_t gtid, struct frame *frame) {
  SERVING_OTHER("the end of a task", NULL);
  /* A barrier does not wait for a detached task or its successors once their parent has ended. */
  if (frame->has_gates || frame->has_detached)
    bridge_hold_for_host_children(gtid, frame);
  if (scope_count(frame->scope))
    group_adopt_orphan(gtid, frame);
  else
    scope_dispose(frame->scope);
  frame->scope = NULL;
}

/* libomp frees the locks of an explicit task's mutexinoutset children when that task ends. So those
 * children also read an address of their parent's, which waits for them. */
static depgraph_dependence use_of_mutexes(const struct frame *parent, enum depgraph_kind kind) {
  return (depgraph_dependence){.address = (uintptr_t)parent, .kind = kind};
}

static void end_host_task(int32_t gtid, struct frame *frame) {
  if (frame->has_mutexes) {
    depgraph_dependence last = use_of_mutexes(frame, DEPGRAPH_INOUT);
    wait_for_host_predecessors(&nowhere, gtid, frame, (depgraph_dependences){&last, 1});
  }
  if (frame->scope || frame->has_detached)
    leave_children(gtid, frame);
  if (!frame->is_tracked && lineage_is_held(&frame->lineage))
    group_adopt_descendants(gtid, frame);
  frame_free_host_uses(frame);
}

/* Returns the place to leave for. */
static uintptr_t enter_body(int32_t gtid, struct frame *frame) {
  if (frame->alone && frame->is_detached)
    frame->shell = bridge_begin_shell(gtid, sizeof *frame->shell);
  frame->key = llvm.task_slot(gtid);
  running_frame = frame;
  return frame->alone ? 0 : seat_leave_for((uintptr_t)&frame->lineage);
}

/* An untied task that has queued its next part may be running elsewhere already. */
static void leave_body(int32_t gtid, struct frame *frame, struct frame *outer, uintptr_t place) {
  if (running_frame == frame) {
    end_host_task(gtid, frame);
    if (frame->alone && frame->is_detached)
      bridge_end_shell(gtid, frame->shell);
  }
  running_frame = outer;
  if (place)
    seat_move(gtid, place);
}

static int32_t run_host_task(int32_t gtid, kmp_task *task) {
  struct frame *frame = (struct frame *)task->shareds - 1, *outer = running_frame;
  uintptr_t place = enter_body(gtid, frame);
  frame->routine(gtid, task);
  leave_body(gtid, frame, outer, place);
  return 0;
}

/* In a team of one, libomp counts a child as unfinished only if a sibling is unfinished when the
 * child is allocated, and its gate comes later. It always counts a detachable one. That flag would
 * leak an explicit parent and upset the count of a taskloop, so those children are not given a
 * gate. */
static bool needs_counting(const struct frame *parent, size_t task_bytes, kmp_routine routine) {
  return parent->alone && !parent->is_explicit && scope_count(parent->scope) &&
         (task_bytes < KMP_TASKLOOP_TASK_BYTES || routine_known(routine) != ROUTINE_UNKNOWN);
}

/* A team of one runs a task inside the end of its last predecessor, and an untied one may then run
 * only that predecessor's descendants. But the end of a tied detached task, which an outside thread
 * leaves on top of the queue, would hide what other tasks are waiting for. So in such a team only
 * detached tasks are untied, and their bodies run in a tied shell. */
static int32_t tie_for_team_of_one(int32_t flags, bool is_detached) {
  return is_detached ? flags & ~KMP_TASK_TIED : flags | KMP_TASK_TIED;
}

/* Whether a completion from outside the team could be what makes the new child ready. */
static bool needs_tracking(const struct frame *parent) {
  return !parent->alone && (parent->is_tracked || parent->has_gates || parent->has_detached ||
                            scope_count(parent->scope));
}

kmp_task *front_task_alloc(const kmp_ident *where, int32_t gtid, int32_t flags, size_t task_bytes,
                           size_t shared_bytes, kmp_routine routine) {
  struct frame *parent = frame_current(gtid);
  bool is_detached = flags & KMP_TASK_DETACHABLE;
  if (parent && is_detached)
    parent->has_detached = true;
  if (parent && needs_counting(parent, task_bytes, routine))
    flags |= KMP_TASK_DETACHABLE;
  if (parent && (flags & KMP_TASK_DETACHABLE))
    bridge_note_detachable(parent);
  if (!parent || (flags & KMP_TASK_FINAL))
    return llvm.task_alloc(where, gtid, flags, task_bytes, shared_bytes, routine);

  if (parent->alone)
    flags = tie_for_team_of_one(flags, is_detached);
  bool is_tracked = needs_tracking(parent);
  flags |= is_tracked ? KMP_TASK_DESTRUCTOR : 0;
  size_t errand_bytes = is_detached ? sizeof(struct errand) : 0; /* before the frame */
  kmp_task *task =
      llvm.task_alloc(where, gtid, flags, task_bytes,
                      errand_bytes + sizeof(struct frame) + shared_bytes, run_host_task);
  struct frame *frame = (struct frame *)((char *)task->shareds + errand_bytes);
  *frame = (struct frame){.group = parent->group,
                          .asked = {flags, task_bytes, shared_bytes},
                          .routine = routine,
                          .lineage.parent = parent->alone ? NULL : frame_lineage(parent),
                          .alone = parent->alone,
                          .is_explicit = true,
                          .is_counted = flags & KMP_TASK_DETACHABLE,
                          .is_detached = is_detached,
                          .is_tracked = is_tracked};
  task->shareds = frame + 1;
  if (is_tracked)
    lineage_track(task);
  return task;
}

void host_task_seal(kmp_task *task) {
  const struct frame *frame = host_task_frame(task);
  if (frame && frame->is_tracked)
    lineage_chain_destructor(task);
}

int32_t front_task(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  if (is_target_task(task))
    return target_task_submit(gtid, task, (depgraph_dependences){0});
  if (!running_frame || running_frame + 1 != task->shareds)
    host_task_seal(task);
  else if (running_frame->alone) /* an untied task is queueing its own next part */
    return running_frame->routine(gtid, task);
  else
    running_frame = &no_frame;
  return llvm.task(where, gtid, task);
}

static bool can_stand_behind_gate(const struct frame *parent, const kmp_task *task) {
  const struct frame *frame = host_task_frame(task);
  return !parent->alone || scope_holds(parent->scope) || (frame && frame->is_counted);
}

static int32_t submit_dependent(const kmp_ident *where, int32_t gtid, struct frame *parent,
                                kmp_task *task, depgraph_dependences dependences) {
  bool is_preceded =
      scope_count(parent->scope) && scope_precedes_outside(parent->scope, dependences);
  if (settings.watchdog_ms)
    watchdog_note_host_task(&parent->scope, where, dependences, is_preceded);
  if (is_preceded) {
    if (can_stand_behind_gate(parent, task))
      return bridge_to_host(where, gtid, parent, task, dependences);
    const struct frame *frame = host_task_frame(task);
    if (frame && !frame->is_target_task) /* a target task's routine has a kind already */
      routine_learn(frame->routine, ROUTINE_DEPENDENT);
    scope_wait_for(parent->scope, dependences);
  }
  bridge_note_host_task(parent, dependences);
  return llvm.task_with_deps(where, gtid, task, (int32_t)dependences.count,
                             (depgraph_dependence *)dependences.items, 0, NULL);
}

static int32_t submit_with_one_more(const kmp_ident *where, int32_t gtid, struct frame *parent,
                                    kmp_task *task, depgraph_dependences dependences,
                                    depgraph_dependence added) {
  depgraph_dependence list[dependences.count + 1];
  memcpy(list, dependences.items, dependences.count * sizeof *list);
  list[dependences.count] = added;
  return submit_dependent(where, gtid, parent, task,
                          (depgraph_dependences){list, dependences.count + 1});
}

/* An outside thread takes a detached task off its parent's count before a team of one has released
 * the task's dependences. A successor made in between would be held back without being counted. So
 * the task gets an empty successor at once, which keeps the count above 0 until then. */
static int32_t submit_with_successor(const kmp_ident *where, int32_t gtid, struct frame *parent,
                                     kmp_task *task, depgraph_dependences dependences) {
  kmp_task *successor = bridge_task(gtid, KMP_TASK_TIED, sizeof *successor, NULL);
  depgraph_dependence link = {.address = (uintptr_t)successor, .kind = DEPGRAPH_INOUT};
  int32_t result = submit_with_one_more(where, gtid, parent, task, dependences, link);
  llvm.task_with_deps(&nowhere, gtid, successor, 1, &link, 0, NULL);
  return result;
}

/* No compiler passes the second list. */
int32_t front_task_with_deps(const kmp_ident *where, int32_t gtid, kmp_task *task, int32_t count,
                             depgraph_dependence *list, int32_t unaliased_count,
                             depgraph_dependence *unaliased) {
  depgraph_dependences dependences = {list, count};
  if (is_target_task(task))
    return target_task_submit(gtid, task, dependences);
  SERVING_OTHER("task", where);
  host_task_seal(task);
  struct frame *parent = frame_current(gtid);
  if (!parent)
    return llvm.task_with_deps(where, gtid, task, count, list, unaliased_count, unaliased);
  if (parent->alone && host_task_frame(task) && host_task_frame(task)->is_detached)
    return submit_with_successor(where, gtid, parent, task, dependences);
  bool uses_mutex = parent->is_explicit && !parent->alone && bridge_names_mutex(dependences);
  parent->has_mutexes |= uses_mutex;
  int32_t result = uses_mutex ? submit_with_one_more(where, gtid, parent, task, dependences,
                                                     use_of_mutexes(parent, DEPGRAPH_IN))
                              : submit_dependent(where, gtid, parent, task, dependences);
  if (scope_count(parent->scope)) /* its gate may have been one node more */
    wait_if_far_ahead(gtid, parent);
  return result;
}

/* Between these two the compiler calls the routine itself. */
void front_begin_undeferred(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  llvm.begin_undeferred(where, gtid, task);
  struct frame *frame = host_task_frame(task);
  if (!frame)
    return;
  host_task_seal(task);
  frame->outer = running_frame;
  enter_body(gtid, frame);
}

void front_complete_undeferred(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  struct frame *frame = host_task_frame(task);
  if (frame)
    leave_body(gtid, frame, frame->outer, (uintptr_t)frame->lineage.parent);
  llvm.complete_undeferred(where, gtid, task);
}

/* The end of a detached task makes its successors ready, as a gate does. */
void *front_completion_event(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  void *event = llvm.completion_event(where, gtid, task);
  struct frame *frame = host_task_frame(task);
  if (!frame || frame->alone || !frame->is_detached)
    return event;
  struct errand *errand = (struct errand *)frame - 1;
  *errand = (struct errand){.parent = frame->lineage.parent, .event = event};
  return gate_before_event(gtid, errand);
}
