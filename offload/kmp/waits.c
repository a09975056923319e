/* A thread that waits for target tasks syncs with the device itself, unless a node is held for a
 * host task: then it waits inside libomp, which may need this thread to run that task. */
#include "kmp/waits.h"

#include "kmp/bridge.h"
#include "kmp/front.h"
#include "kmp/group.h"
#include "kmp/host_uses.h"
#include "kmp/patience.h"
#include "kmp/reduction.h"
#include "kmp/seat.h"
#include "sched/issue.h"

#include <dlfcn.h>

static void wait_for_span(int32_t gtid, struct frame *frame, span nodes) {
  if (scope_holds(frame->scope)) {
    struct vigil vigil;
    scope_call_after_span(frame->scope, nodes, vigil_begin(gtid, frame, &vigil));
    vigil_sit_out(gtid, frame, &vigil);
  }
  if (scope_count(frame->scope)) /* also after a vigil: its nodes are done, but not all retired */
    scope_wait_for_span(frame->scope, nodes);
}

void wait_for_scope(int32_t gtid, struct frame *frame) {
  wait_for_span(gtid, frame, SPAN_ALL);
}

static void *file_around(const void *address) {
  Dl_info found;
  return dladdr(address, &found) ? found.dli_fbase : NULL;
}

static bool is_in_file(const construct *asked, void *file) {
  return file_around(asked->where ? asked->where : asked->caller) == file;
}

void wait_for_tasks_of_library(const void *address) {
  struct frame *frame = running_frame;
  if (!frame || !scope_count(frame->scope) || issue_current())
    return;
  SERVING_OTHER("unloading a library", NULL);
  int32_t gtid = llvm.thread(&nowhere);
  void *file = file_around(address);
  for (span task; (task = scope_find_unissued(frame->scope, is_in_file, file)).first;)
    wait_for_span(gtid, frame, task);
}

int32_t front_taskwait(const kmp_ident *where, int32_t gtid) {
  SERVING_OTHER("taskwait", where);
  struct frame *frame = frame_current(gtid);
  seat_begin_wait(gtid, frame);
  int32_t result = llvm.taskwait(where, gtid);
  seat_end_wait(gtid, frame);
  if (frame) {
    wait_for_span(gtid, frame, SPAN_ALL);
    frame_forget_host_children(frame);
  }
  return result;
}

/* An offer that this thread declines is not the task that it was asked to switch to. */
int32_t front_taskyield(const kmp_ident *where, int32_t gtid, int ends_part) {
  struct frame *frame = frame_current(gtid);
  seat_begin_wait(gtid, frame);
  int32_t result = llvm.taskyield(where, gtid, ends_part);
  if (frame && !frame->alone && own_seat->has_declined)
    result = llvm.taskyield(where, gtid, ends_part);
  seat_end_wait(gtid, frame);
  return result;
}

void wait_for_host_predecessors(const kmp_ident *where, int32_t gtid, struct frame *frame,
                                depgraph_dependences dependences) {
  seat_begin_wait(gtid, frame);
  llvm.wait_deps(where, gtid, (int32_t)dependences.count, bridge_copy(dependences), 0, NULL);
  seat_end_wait(gtid, frame);
}

void wait_for_predecessors(const kmp_ident *where, int32_t gtid, struct frame *frame,
                           depgraph_dependences dependences) {
  if (!dependences.count)
    return;
  SERVING_OTHER("depend clause", where);
  wait_for_host_predecessors(where, gtid, frame, dependences);
  if (!frame || !scope_count(frame->scope))
    return;
  if (scope_holds(frame->scope)) {
    struct vigil vigil;
    scope_call_after(frame->scope, dependences, vigil_begin(gtid, frame, &vigil));
    vigil_sit_out(gtid, frame, &vigil);
  } else {
    scope_wait_for(frame->scope, dependences);
  }
}

/* No compiler passes the second list. */
void front_wait_deps(const kmp_ident *where, int32_t gtid, int32_t count, depgraph_dependence *list,
                     int32_t unaliased_count, depgraph_dependence *unaliased) {
  struct frame *frame = frame_current(gtid);
  wait_for_predecessors(where, gtid, frame, (depgraph_dependences){list, count});
  wait_for_predecessors(where, gtid, frame, (depgraph_dependences){unaliased, unaliased_count});
}

/* With nowait it is an empty task. libomp would wait. */
void front_taskwait_deps(const kmp_ident *where, int32_t gtid, int32_t count,
                         depgraph_dependence *list, int32_t unaliased_count,
                         depgraph_dependence *unaliased, int32_t nowait) {
  if (!nowait) {
    front_wait_deps(where, gtid, count, list, unaliased_count, unaliased);
    return;
  }
  kmp_task *task =
      front_task_alloc(where, gtid, KMP_TASK_TIED, sizeof *task, 0, bridge_empty_routine);
  front_task_with_deps(where, gtid, task, count, list, unaliased_count, unaliased);
}

/* libomp compares each dependence of a list with every other. */
static void wait_for_dependent_host_children(int32_t gtid, struct frame *frame) {
  depgraph_dependence list[16];
  size_t cursor = 0;
  for (size_t count; (count = host_uses_list(frame->host_uses, &cursor, list, COUNT_OF(list)));)
    wait_for_host_predecessors(&nowhere, gtid, frame, (depgraph_dependences){list, count});
  frame_free_host_uses(frame);
}

/* In a team of one, nobody else runs the host tasks that stand behind gates. */
static void catch_up(int32_t gtid, struct frame *frame) {
  wait_for_dependent_host_children(gtid, frame);
  frame_forget_host_children(frame);
}

/* libomp gives nested regions of one thread one implicit task but a queue each. A wait in the inner
 * region would count the outer one's children, and could not run them. */
void wait_before_region(struct frame *frame) {
  if (frame->has_detached || llvm.level() == 0)
    return;
  int32_t gtid = llvm.thread(&nowhere);
  if (frame == frame_current(gtid))
    catch_up(gtid, frame);
}

void wait_if_far_ahead(int32_t gtid, struct frame *frame) {
  enum { MOST_HOLDS = 256, MOST_HOST_USES = 4096 };
  size_t holds = scope_holds(frame->scope);
  if (frame->has_detached && holds) {
    wait_with_patience(gtid, frame);
  } else if (frame->alone && frame->bridges >= MOST_HOLDS && !frame->has_detached) {
    catch_up(gtid, frame); /* then ready tasks need no bridges again */
  } else if (holds >= MOST_HOLDS || scope_count(frame->scope) >= SCOPE_MOST_NODES) {
    span older = scope_older_half(frame->scope);
    wait_for_span(gtid, frame, older);
    host_uses_settle(frame->host_uses, older.last);
  } else if (frame->host_uses && !frame->has_detached &&
             host_uses_count(frame->host_uses) >= MOST_HOST_USES) {
    wait_for_dependent_host_children(gtid, frame);
  }
}

/* Inside libomp's barrier a thread may run any task. In a vigil it could run only its own
 * descendants. */
static void leave_to_keeper(int32_t gtid, struct frame *frame) {
  group_adopt_orphan(gtid, frame);
  frame->scope = NULL;
  for (struct group *group = frame->group; group; group = group->outer)
    group->first_sequence = 0; /* the next scope has numbers of its own */
}

void wait_as_barrier(int32_t gtid, struct frame *frame) {
  SERVING_OTHER("barrier", NULL);
  if (frame->alone && frame_may_have_host_children(frame))
    llvm.taskwait(&nowhere, gtid); /* they may leave orphans */
  if (!frame->alone && scope_holds(frame->scope))
    leave_to_keeper(gtid, frame);
  wait_for_span(gtid, frame, SPAN_ALL);
  if (frame->alone) {
    for (struct group *group = frame->group; group; group = group->outer)
      group_wait(gtid, frame, group);
    group_wait(gtid, frame, group_of_region());
  } else {
    lineage_anchor(gtid, frame_lineage(frame));
    seat_move(gtid, AT_BARRIER | WAITING);
  }
  frame_forget_host_children(frame);
}

/* Returns the frame, for seat_end_wait. */
static struct frame *before_barrier(int32_t gtid) {
  struct frame *frame = running_frame ? frame_current(gtid) : NULL;
  if (frame)
    wait_as_barrier(gtid, frame);
  if (frame && frame->alone)
    bridge_before_lone_barrier(gtid);
  return frame;
}

void front_barrier(const kmp_ident *where, int32_t gtid) {
  struct frame *frame = before_barrier(gtid);
  llvm.barrier(where, gtid);
  seat_end_wait(gtid, frame);
}

int32_t front_cancel_barrier(const kmp_ident *where, int32_t gtid) {
  struct frame *frame = before_barrier(gtid);
  int32_t result = llvm.cancel_barrier(where, gtid);
  seat_end_wait(gtid, frame);
  return result;
}

void front_copyprivate(const kmp_ident *where, int32_t gtid, size_t bytes, void *data, void *copy,
                       int32_t is_source) {
  struct frame *frame = before_barrier(gtid);
  llvm.copyprivate(where, gtid, bytes, data, copy, is_source);
  seat_end_wait(gtid, frame);
}

void *front_copyprivate_light(const kmp_ident *where, int32_t gtid, void *data) {
  struct frame *frame = before_barrier(gtid);
  void *result = llvm.copyprivate_light(where, gtid, data);
  seat_end_wait(gtid, frame);
  return result;
}

/* libomp may reduce inside a barrier of its own, and no task may be left behind by one. */
static void before_reduction(int32_t gtid) {
  struct frame *frame = running_frame && !running_frame->alone ? frame_current(gtid) : NULL;
  if (frame && !frame->alone)
    lineage_anchor(gtid, frame_lineage(frame));
}

int32_t front_reduce(const kmp_ident *where, int32_t gtid, int32_t count, size_t bytes, void *data,
                     void *combine, void *name) {
  if (running_frame && running_frame->alone)
    before_barrier(gtid); /* the reduction ends in one */
  before_reduction(gtid);
  return llvm.reduce(where, gtid, count, bytes, data, combine, name);
}

int32_t front_reduce_nowait(const kmp_ident *where, int32_t gtid, int32_t count, size_t bytes,
                            void *data, void *combine, void *name) {
  before_reduction(gtid);
  return llvm.reduce_nowait(where, gtid, count, bytes, data, combine, name);
}

static void open_taskgroup(const kmp_ident *where, struct frame *frame) {
  if (!frame)
    return;
  SERVING_OTHER("taskgroup", where);
  struct group *group = heap_checked(malloc(sizeof *group));
  *group = (struct group){.opened_by = frame,
                          .outer = frame->group,
                          .first_sequence = scope_next_sequence(frame->scope),
                          .precedes_barrier = frame->is_explicit};
  frame->group = group;
}

/* Null if the taskgroup began before the front was watching. */
static struct group *own_taskgroup(const struct frame *frame) {
  return frame->group && frame->group->opened_by == frame ? frame->group : NULL;
}

/* Before libomp's end, which combines the group's reductions. */
static void before_end_of_taskgroup(const kmp_ident *where, int32_t gtid, struct frame *frame) {
  if (!frame)
    return;
  SERVING_OTHER("taskgroup", where);
  struct group *group = own_taskgroup(frame);
  if (group)
    group->precedes_barrier = true;
  wait_for_span(gtid, frame, (span){group ? group->first_sequence : 0, UINT64_MAX});
  if (frame->alone)
    group_wait(gtid, frame, group);
  seat_begin_wait(gtid, frame);
}

static void close_taskgroup(int32_t gtid, struct frame *frame) {
  seat_end_wait(gtid, frame);
  struct group *group = frame ? own_taskgroup(frame) : NULL;
  if (!group)
    return;
  if (frame->alone)
    group_wait(gtid, frame, group);
  reduction_end(group);
  frame->group = group->outer;
  free(group);
}

void front_taskgroup(const kmp_ident *where, int32_t gtid) {
  open_taskgroup(where, frame_current(gtid));
  llvm.taskgroup(where, gtid);
}

void front_end_taskgroup(const kmp_ident *where, int32_t gtid) {
  struct frame *frame = frame_current(gtid);
  before_end_of_taskgroup(where, gtid, frame);
  llvm.end_taskgroup(where, gtid);
  close_taskgroup(gtid, frame);
}

static void begin_reduction(struct frame *frame, int count, void *items, bool is_modifier) {
  struct group *group = frame ? own_taskgroup(frame) : NULL;
  if (!group)
    return;
  SERVING_OTHER("task reduction", NULL);
  group->is_reduction_modifier = is_modifier;
  if (frame->alone)
    reduction_begin_alone(group, count, items);
}

void *front_reduction_init(int32_t gtid, int count, void *items) {
  begin_reduction(frame_current(gtid), count, items, false);
  return llvm.reduction_init(gtid, count, items);
}

/* reduction(task, ...) is a taskgroup. Depending on how libomp was linked, its own calls to the two
 * functions above come through the front or not, so they are told to only forward. */
void *front_reduction_modifier_init(const kmp_ident *where, int32_t gtid, int worksharing,
                                    int count, void *items) {
  open_taskgroup(where, frame_current(gtid));
  begin_reduction(frame_current(gtid), count, items, true);
  struct frame *running = running_frame;
  running_frame = &no_frame;
  void *reduction = llvm.reduction_modifier_init(where, gtid, worksharing, count, items);
  running_frame = running;
  return reduction;
}

void front_reduction_modifier_fini(const kmp_ident *where, int32_t gtid, int worksharing) {
  struct frame *frame = frame_current(gtid), *running = running_frame;
  before_end_of_taskgroup(where, gtid, frame);
  running_frame = &no_frame;
  llvm.reduction_modifier_fini(where, gtid, worksharing);
  running_frame = running;
  close_taskgroup(gtid, frame);
}
