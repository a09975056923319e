#include "kmp/bridge.h"

#include "base/thread.h"
#include "kmp/gate.h"
#include "kmp/host_uses.h"
#include "kmp/seat.h"
#include "kmp/sharing.h"

static _Thread_local VECTOR(depgraph_dependence) scratch;

static void free_scratch(void) {
  free(scratch.items);
  scratch = (__typeof__(scratch)){0};
}

depgraph_dependence *bridge_copy(depgraph_dependences dependences) {
  if (!scratch.items)
    thread_at_exit(free_scratch);
  VECTOR_RESERVE(&scratch, dependences.count + 1);
  for (size_t i = 0; i < dependences.count; i++)
    scratch.items[i] = dependences.items[i];
  return scratch.items;
}

int32_t bridge_empty_routine(int32_t gtid, kmp_task *task) {
  (void)gtid, (void)task;
  return 0;
}

kmp_task *bridge_task(int32_t gtid, int32_t flags, size_t bytes, kmp_routine destructor) {
  flags |= destructor ? KMP_TASK_DESTRUCTOR : 0;
  kmp_task *task = llvm.task_alloc(&nowhere, gtid, flags, bytes, 0, bridge_empty_routine);
  task->destructor = destructor;
  return task;
}

kmp_task *bridge_begin_shell(int32_t gtid, size_t bytes) {
  kmp_task *shell = bridge_task(gtid, KMP_TASK_TIED, bytes, NULL);
  llvm.begin_undeferred(&nowhere, gtid, shell);
  return shell;
}

void bridge_end_shell(int32_t gtid, kmp_task *shell) {
  llvm.complete_undeferred(&nowhere, gtid, shell);
}

/* Only an explicit task can ask. */
bool bridge_team_has_queue(int32_t gtid) {
  kmp_task *shell = bridge_begin_shell(gtid, sizeof *shell);
  bool has_queue = llvm.has_task_team(gtid);
  bridge_end_shell(gtid, shell);
  return has_queue;
}

static _Thread_local bool has_made_lone_queue;

void bridge_note_detachable(const struct frame *parent) {
  has_made_lone_queue |= parent->alone;
}

/* A team of one keeps the queue that a detachable task gave it. At a later barrier libomp asserts
 * that the queue has had such a task since the last one. */
void bridge_before_lone_barrier(int32_t gtid) {
  if (has_made_lone_queue && bridge_team_has_queue(gtid))
    llvm.task(&nowhere, gtid,
              bridge_task(gtid, KMP_TASK_TIED | KMP_TASK_DETACHABLE, sizeof(kmp_task), NULL));
}

kmp_task *bridge_detached_task(int32_t gtid, const struct frame *parent, size_t bytes,
                               kmp_routine destructor) {
  bridge_note_detachable(parent);
  return bridge_task(gtid, KMP_TASK_UNQUEUED | KMP_TASK_DETACHABLE, bytes, destructor);
}

static void end_vigil(void *argument) {
  struct vigil *vigil = argument;
  if (vigil->event)
    llvm.fulfill_event(vigil->event);
  atomic_store_explicit(&vigil->over, true, memory_order_release);
}

/* taskyield does nothing in a team of one. There the wait is a taskgroup around a gate: a wait for
 * a dependence on it would also wait for any sibling with omp_all_memory. */
struct callback vigil_begin(int32_t gtid, const struct frame *frame, struct vigil *vigil) {
  *vigil = (struct vigil){0};
  if (frame->alone) {
    llvm.taskgroup(&nowhere, gtid);
    kmp_task *gate = bridge_detached_task(gtid, frame, sizeof *gate, NULL);
    vigil->event = llvm.completion_event(&nowhere, gtid, gate);
    llvm.task(&nowhere, gtid, gate);
  }
  return (struct callback){end_vigil, vigil};
}

void vigil_sit_out(int32_t gtid, struct frame *frame, struct vigil *vigil) {
  seat_begin_wait(gtid, frame);
  if (vigil->event)
    llvm.end_taskgroup(&nowhere, gtid);
  for (unsigned idle = 0; !atomic_load_explicit(&vigil->over, memory_order_acquire);) {
    idle = sharing_run_a_task(gtid) ? 0 : idle + 1;
    if (idle) /* a nap would only keep any other device waiting */
      sharing_idle(frame->has_long_kernels ? idle : 0);
  }
  seat_end_wait(gtid, frame);
}

/* The gate's address is the task's: nobody else uses it while the task exists. */
int32_t bridge_to_host(const kmp_ident *where, int32_t gtid, struct frame *frame, kmp_task *task,
                       depgraph_dependences dependences) {
  gate_submit(gtid, frame, (uintptr_t)task, dependences);
  frame->bridges++;
  bridge_note_host_task(frame, dependences);
  depgraph_dependence *list = bridge_copy(dependences);
  list[dependences.count] = (depgraph_dependence){.address = (uintptr_t)task, .kind = DEPGRAPH_IN};
  return llvm.task_with_deps(where, gtid, task, (int32_t)dependences.count + 1, list, 0, NULL);
}

void bridge_note_host_task(struct frame *frame, depgraph_dependences dependences) {
  if (frame_may_have_host_children(frame))
    host_uses_add(&frame->host_uses, dependences);
}

struct probe {
  kmp_task task;
  struct node *held;
  bool alone, lends_thread;
};

/* The release may run a kernel in place. */
static int32_t release_held(int32_t gtid, kmp_task *task) {
  const struct probe *probe = (struct probe *)task;
  bool was_waiting = !probe->alone && (seat_place() & WAITING);
  uintptr_t wait = was_waiting ? seat_leave_for(seat_place() & ~WAITING) : 0;
  SERVING_OTHER("the end of a task", NULL);
  scope_release(probe->held, probe->lends_thread);
  if (was_waiting)
    seat_move(gtid, wait);
  return 0;
}

static void submit_probe(int32_t gtid, struct frame *frame, struct node *held,
                         depgraph_dependence *list, size_t count, bool lends_thread) {
  /* Unqueued probes that depend on each other run on one stack, so some are queued. One that runs
   * kernels is queued for another thread to take. */
  enum { LONGEST_RUN = 64 };
  bool is_queued = ++frame->bridges % LONGEST_RUN == 0 || lends_thread;
  int32_t flags = KMP_TASK_TIED | (is_queued ? 0 : KMP_TASK_UNQUEUED) |
                  (frame->alone ? KMP_TASK_DETACHABLE : 0); /* see host_task.c */
  struct probe *probe = (struct probe *)bridge_task(gtid, flags, sizeof *probe, release_held);
  probe->held = held;
  probe->alone = frame->alone;
  probe->lends_thread = lends_thread;
  llvm.task_with_deps(&nowhere, gtid, &probe->task, (int32_t)count, list, 0, NULL);
}

/* Those that a host sibling may share, and that no device predecessor has waited for already. */
static size_t keep_host_dependences(const struct frame *frame, depgraph_dependence *list,
                                    size_t count) {
  size_t kept = 0;
  if (frame->scope && !scope_holds(frame->scope))
    host_uses_settle(frame->host_uses, scope_next_sequence(frame->scope) - 1);
  for (size_t i = 0; i < count; i++) {
    list[kept] = list[i];
    /* The probe ends before the operation starts, so it could not hold a mutex for it. */
    if (list[kept].kind == DEPGRAPH_MUTEXINOUTSET)
      list[kept].kind = DEPGRAPH_INOUT;
    kept += host_uses_may_precede(frame->host_uses, list[kept]);
  }
  return kept && scope_count(frame->scope) ? scope_drop_implied(frame->scope, list, kept) : kept;
}

void bridge_to_device(int32_t gtid, struct frame *frame, const operation *op,
                      depgraph_dependences dependences) {
  size_t count = 0;
  sharing_note_operation(frame, op);
  if (frame->host_uses)
    count = keep_host_dependences(frame, bridge_copy(dependences), dependences.count);
  if (!count) {
    scope_submit(&frame->scope, op, dependences);
    return;
  }
  /* Submitting may run other tasks on this thread, and they use the scratch list too. */
  __typeof__(scratch) list = scratch;
  scratch = (__typeof__(scratch)){0};
  struct node *held = scope_submit_held(&frame->scope, op, dependences);
  free(scratch.items);
  scratch = list;
  host_uses_note_probe(frame->host_uses, (depgraph_dependences){list.items, count},
                       held->vertex.sequence);
  submit_probe(gtid, frame, held, list.items, count, sharing_prefers_team(frame, op));
}

void bridge_hold_for_host_children(int32_t gtid, struct frame *frame) {
  depgraph_dependence all = {.kind = DEPGRAPH_ALL_MEMORY};
  struct node *held = scope_submit_held(&frame->scope, NULL, (depgraph_dependences){0});
  submit_probe(gtid, frame, held, &all, 1, false);
}
