#include "kmp/target_task.h"

#include "base/thread.h"
#include "kmp/bridge.h"
#include "kmp/front.h"
#include "kmp/host_task.h"
#include "kmp/reduction.h"
#include "kmp/routine.h"
#include "kmp/waits.h"
#include "registry/registry.h"
#include "sched/failure.h"
#include "sched/issue.h"
#include "sched/turns.h"
#include "support/idle.h"

#include <sys/param.h>

enum { TASK_ALIGNMENT = 64 };

struct target_task {
  kmp_routine body;
  struct frame *frame;
  struct device *device;
  size_t capacity; /* after this header */
  bool has_destructor;
  _Alignas(TASK_ALIGNMENT) kmp_task task;
};

static _Thread_local struct target_task *spare_task;
static _Thread_local const struct deferral *waiting_deferral;
static _Thread_local uint32_t reductions;
static _Thread_local bool maps_threads_copy, frees_spare_at_exit;

static void free_spare_task(void) {
  free(spare_task);
  spare_task = NULL;
  frees_spare_at_exit = false;
}

static struct target_task *take_memory(size_t bytes) {
  struct target_task *taken = spare_task;
  spare_task = NULL;
  if (taken && taken->capacity >= bytes) {
    idle_end(&taken->task, bytes);
    return taken;
  }
  if (!frees_spare_at_exit)
    thread_at_exit(free_spare_task);
  frees_spare_at_exit = true;
  free(taken);
  bytes = roundup(bytes, TASK_ALIGNMENT);
  taken = heap_checked(aligned_alloc(TASK_ALIGNMENT, offsetof(struct target_task, task) + bytes));
  taken->capacity = bytes;
  return taken;
}

/* Null if the body might run on the host. Which kernel it launches is not known until it has run.
 */
static struct device *device_for(kmp_routine routine, int64_t device_number) {
  enum routine_kind kind = routine_known(routine);
  if (kind == ROUTINE_UNKNOWN) {
    kind = routine_calls_libomptarget(routine) ? ROUTINE_DEVICE : ROUTINE_HOST;
    routine_learn(routine, kind);
  }
  struct device *device;
  if (kind == ROUTINE_HOST || registry_select(device_number, &device) || !device)
    return NULL;
  return kind == ROUTINE_LAUNCHED || !device->lacks_kernels ? device : NULL;
}

/* Only its address is used. */
int32_t target_task_marker(int32_t gtid, kmp_task *task) {
  (void)gtid, (void)task;
  abort();
}

/* Whatever might run on the host becomes an ordinary task, with host edges. If there is something
 * to say about the device, its body's call says it. */
kmp_task *front_target_task_alloc(const kmp_ident *where, int32_t gtid, int32_t flags,
                                  size_t task_bytes, size_t shared_bytes, kmp_routine routine,
                                  int64_t device_number) {
  SERVING_OTHER("target task", where);
  struct frame *frame = frame_current(gtid);
  struct device *device = frame ? device_for(routine, device_number) : NULL;
  if (!device) {
    kmp_task *task =
        front_task_alloc(where, gtid, flags | KMP_TASK_TIED, task_bytes, shared_bytes, routine);
    if (frame && !(flags & KMP_TASK_FINAL))
      host_task_frame(task)->is_target_task = true;
    return task;
  }
  task_bytes = roundup(task_bytes, TASK_ALIGNMENT);
  struct target_task *made = take_memory(task_bytes + shared_bytes);
  made->body = routine;
  made->frame = frame;
  made->device = device;
  made->has_destructor = flags & KMP_TASK_DESTRUCTOR;
  made->task.shareds = (char *)&made->task + task_bytes;
  made->task.routine = target_task_marker;
  made->task.part_id = 0;
  return &made->task;
}

/* The compiler's destructor does not use the thread's number. */
static void destroy_privates(void *argument) {
  struct target_task *made = argument;
  made->task.destructor(0, &made->task);
  free(made);
}

int32_t target_task_submit(int32_t gtid, kmp_task *task, depgraph_dependences dependences) {
  struct target_task *made = (void *)((char *)task - offsetof(struct target_task, task));
  struct frame *frame = made->frame;
  struct deferral deferral = {gtid, frame, made->device, dependences, made->has_destructor};
  uint64_t first = scope_next_sequence(frame->scope);
  waiting_deferral = &deferral;
  made->body(gtid, task);
  waiting_deferral = NULL;
  if (made->has_destructor && scope_count(frame->scope)) {
    /* A private object may own what the operation maps. */
    span own = {first, scope_next_sequence(frame->scope) - 1};
    scope_call_after_span(frame->scope, own, (struct callback){destroy_privates, made});
  } else if (made->has_destructor) {
    destroy_privates(made);
  } else if (spare_task) {
    free(made);
  } else {
    spare_task = made;
    idle_begin(&made->task, made->capacity);
  }
  return 0;
}

const struct deferral *deferral_take(void) {
  const struct deferral *taken = waiting_deferral;
  waiting_deferral = NULL;
  return taken;
}

struct blocking_task {
  kmp_task task;
  operation operation;
  operation_storage storage;
};

static int32_t run_blocking_task(int32_t gtid, kmp_task *task) {
  (void)gtid;
  const operation *op = &((struct blocking_task *)task)->operation;
  if (issue_blocking(op))
    construct_failed(&op->construct);
  return 0;
}

static int32_t free_blocking_task(int32_t gtid, kmp_task *task) {
  (void)gtid;
  free(((struct blocking_task *)task)->storage.items);
  return 0;
}

static void submit_as_host_task(const struct deferral *deferral, const operation *op) {
  struct blocking_task *made = (struct blocking_task *)front_task_alloc(
      &nowhere, deferral->gtid, KMP_TASK_TIED | KMP_TASK_DESTRUCTOR, sizeof *made, 0,
      run_blocking_task);
  made->task.destructor = free_blocking_task;
  made->storage = (operation_storage){0};
  operation_record(&made->operation, op, &made->storage);
  front_task_with_deps(&nowhere, deferral->gtid, &made->task, (int32_t)deferral->dependences.count,
                       (depgraph_dependence *)deferral->dependences.items, 0, NULL);
}

/* Across a bridge, members of a mutexinoutset run in the order of their creation. That could
 * deadlock if an earlier one waits for an event that a later one leads to. */
static bool needs_libomp_mutex(const struct deferral *deferral) {
  return deferral->frame->has_detached && bridge_names_mutex(deferral->dependences);
}

/* The creator could be the one that fulfils a predecessor's event. */
static bool cannot_wait_for_predecessors(const struct deferral *deferral) {
  return deferral->frame->has_detached && deferral->dependences.count;
}

/* Nothing else touches this thread's copy of a reduction variable while the thread waits. */
static void reduce_into_threads_copy(const struct deferral *deferral, operation *op) {
  maps_threads_copy = false;
  if (!deferral->has_destructor && cannot_wait_for_predecessors(deferral)) {
    submit_as_host_task(deferral, op);
    return;
  }
  wait_for_predecessors(&nowhere, deferral->gtid, deferral->frame, deferral->dependences);
  if (issue_blocking(op))
    construct_failed(&op->construct);
}

void deferral_submit(const struct deferral *deferral, operation *op) {
  if (op->reductions && maps_threads_copy) {
    reduce_into_threads_copy(deferral, op);
    return;
  }
  if (!deferral->has_destructor && needs_libomp_mutex(deferral)) {
    submit_as_host_task(deferral, op);
    return;
  }
  op->deferred = true;
  bridge_to_device(deferral->gtid, deferral->frame, op, deferral->dependences);
  if (deferral->frame->scope)
    wait_if_far_ahead(deferral->gtid, deferral->frame);
}

void deferral_issue(const struct deferral *deferral, operation *op) {
  struct frame *frame = deferral->frame;
  depgraph_dependences dependences = deferral->dependences;
  op->deferred = true;
  if (scope_holds(frame->scope))
    wait_for_predecessors(&nowhere, deferral->gtid, frame, dependences);
  else if (dependences.count)
    wait_for_host_predecessors(&nowhere, deferral->gtid, frame, dependences);
  uint64_t next = scope_next_sequence(frame->scope);
  scope_submit(&frame->scope, op, dependences);
  if (scope_next_sequence(frame->scope) != next) /* else it has completed without a node */
    scope_wait_until_newest_issued(frame->scope);
  if (frame->scope)
    wait_if_far_ahead(deferral->gtid, frame);
}

void deferral_cancel(const struct deferral *deferral) {
  wait_for_predecessors(&nowhere, deferral->gtid, deferral->frame, deferral->dependences);
}

void target_task_note_device_call(void) {
  const struct frame *frame = running_frame;
  if (frame && frame->is_target_task && frame == frame_current(llvm.thread(&nowhere)))
    routine_learn(frame->routine, ROUTINE_LAUNCHED);
}

/* The limit is in the kernel's arguments too. libomp would put it on the encountering task. */
void front_set_thread_limit(const kmp_ident *where, int32_t gtid, int32_t limit) {
  if (!waiting_deferral)
    llvm.set_thread_limit(where, gtid, limit);
}

/* The body of any task with in_reduction asks for its private copy first. After a host task, one
 * kernel takes its turn needlessly. */
void *front_reduction_data(int32_t gtid, void *taskgroup, void *original) {
  reductions |= turnstile_of(original);
  if (waiting_deferral)
    maps_threads_copy |=
        reduction_is_threads_own(gtid, waiting_deferral->frame, taskgroup, original);
  return reduction_copy(gtid, taskgroup, original);
}

uint32_t target_task_take_reductions(void) {
  uint32_t taken = reductions;
  reductions = 0;
  return taken;
}
