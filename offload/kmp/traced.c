/* While a trace is recorded, Sluice's libomp.so.5 jumps to these functions in place of the front's.
 * So the front pays nothing for tracing while it is off. */
#include "base/lock.h"
#include "kmp/front.h"
#include "kmp/host_task.h"
#include "kmp/target_task.h"
#include "sched/scope.h"
#include "trace/front.h"
#include "trace/log.h"
#include "trace/site.h"

#include <search.h>

int32_t front_taskwait(const kmp_ident *where, int32_t gtid);
void front_barrier(const kmp_ident *where, int32_t gtid);
int32_t front_cancel_barrier(const kmp_ident *where, int32_t gtid);
void front_taskwait_deps(const kmp_ident *where, int32_t gtid, int32_t count,
                         depgraph_dependence *list, int32_t unaliased_count,
                         depgraph_dependence *unaliased, int32_t nowait);

/* The thread's latest task, unless it has waited for all of them since. */
static _Thread_local const struct site *unawaited;
/* The task that is inside one of these waits. The thread may run others meanwhile. */
static _Thread_local const struct frame *waiting;

static void record_wait(traced wait, enum trace_reason reason, uint64_t since_ns) {
  log_append(&(record){.type = RECORD_WAIT,
                       .reason = reason,
                       .op = wait,
                       .start_ns = since_ns,
                       .end_ns = monotonic_ns()},
             NULL);
}

static void record_wait_for_all(const kmp_ident *where, enum trace_reason reason,
                                uint64_t since_ns) {
  uint64_t id = log_append(&(record){.type = RECORD_OPERATION, .only_follows = true}, NULL);
  record_wait((traced){id, site_of(NULL, where, NULL)}, reason, since_ns);
  unawaited = NULL;
}

static void unnamed_wait(bool for_all, uint64_t since_ns) {
  if (waiting && waiting == running_frame)
    return;
  if (for_all)
    record_wait_for_all(NULL, WAIT_BARRIER, since_ns);
  else
    record_wait((traced){.site = unawaited}, WAIT_THROTTLE, since_ns);
}

static void siblings_done(void) {
  if (unawaited && running_frame && !running_frame->is_explicit)
    record_wait_for_all(NULL, WAIT_BARRIER, monotonic_ns());
}

struct wait {
  const struct frame *outer;
  uint64_t since_ns; /* 0: there is nothing to wait for, or no trace */
};

static struct wait begin_wait(bool matters) {
  struct wait begun = {waiting, tracing && matters ? monotonic_ns() : 0};
  waiting = running_frame;
  return begun;
}

static struct wait begin_wait_for_all(void) {
  return begin_wait(unawaited || (running_frame && scope_count(running_frame->scope)));
}

static void end_wait_for_all(struct wait begun, const kmp_ident *where, enum trace_reason reason) {
  waiting = begun.outer;
  if (begun.since_ns)
    record_wait_for_all(where, reason, begun.since_ns);
}

static int32_t traced_taskwait(const kmp_ident *where, int32_t gtid) {
  struct wait begun = begin_wait_for_all();
  int32_t result = front_taskwait(where, gtid);
  end_wait_for_all(begun, where, WAIT_TASKWAIT);
  return result;
}

static void traced_barrier(const kmp_ident *where, int32_t gtid) {
  struct wait begun = begin_wait_for_all();
  front_barrier(where, gtid);
  end_wait_for_all(begun, where, WAIT_BARRIER);
}

static int32_t traced_cancel_barrier(const kmp_ident *where, int32_t gtid) {
  struct wait begun = begin_wait_for_all();
  int32_t result = front_cancel_barrier(where, gtid);
  end_wait_for_all(begun, where, WAIT_BARRIER);
  return result;
}

/* Tasks from before the group are still to be waited for. */
static void traced_end_taskgroup(const kmp_ident *where, int32_t gtid) {
  const struct site *latest = unawaited;
  struct wait begun = begin_wait_for_all();
  front_end_taskgroup(where, gtid);
  end_wait_for_all(begun, where, WAIT_TASKGROUP);
  if (running_frame && scope_count(running_frame->scope))
    unawaited = latest;
}

/* An unmanaged task has no siblings that the trace knows of. */
static traced add_host_node(const struct site *site, int32_t gtid, bool only_follows,
                            depgraph_dependences dependences) {
  struct frame *frame = frame_current(gtid);
  record added = {.type = RECORD_OPERATION,
                  .only_follows = only_follows,
                  .place = DEPGRAPH_HOST,
                  .dependence_count = frame ? dependences.count : 0,
                  .siblings = frame ? scope_siblings(&frame->scope) : 0};
  return (traced){log_append(&added, dependences.items), site};
}

static void traced_wait_deps(const kmp_ident *where, int32_t gtid, int32_t count,
                             depgraph_dependence *list, int32_t unaliased_count,
                             depgraph_dependence *unaliased) {
  struct wait begun = begin_wait(count > 0);
  traced wait = {0};
  if (begun.since_ns)
    wait =
        add_host_node(site_of(NULL, where, NULL), gtid, true, (depgraph_dependences){list, count});
  front_wait_deps(where, gtid, count, list, unaliased_count, unaliased);
  waiting = begun.outer;
  if (begun.since_ns)
    record_wait(wait, WAIT_DEPEND, begun.since_ns);
}

static void traced_taskwait_deps(const kmp_ident *where, int32_t gtid, int32_t count,
                                 depgraph_dependence *list, int32_t unaliased_count,
                                 depgraph_dependence *unaliased, int32_t nowait) {
  if (!nowait) {
    traced_wait_deps(where, gtid, count, list, unaliased_count, unaliased);
    return;
  }
  if (tracing) { /* it is an empty task */
    uint64_t since = monotonic_ns();
    traced task = add_host_node(site_of("task", where, NULL), gtid, false,
                                (depgraph_dependences){list, count});
    trace_created(task, -1, false, since);
    trace_without_steps(task);
  }
  front_taskwait_deps(where, gtid, count, list, unaliased_count, unaliased, nowait);
}

/* A host task that has yet to start. That of a cancelled one stays until its frame is reused. */
struct body {
  struct frame *frame;
  kmp_routine routine;
  traced op;
};

static pthread_mutex_t bodies_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static void *bodies;

static int by_frame(const void *a, const void *b) {
  uintptr_t first = (uintptr_t)((const struct body *)a)->frame;
  uintptr_t second = (uintptr_t)((const struct body *)b)->frame;
  return (first > second) - (first < second);
}

static int32_t run_traced_body(int32_t gtid, kmp_task *task) {
  struct body key = {.frame = host_task_frame(task)};
  lock(&bodies_lock);
  struct body *found = *(struct body **)tfind(&key, &bodies, by_frame), body = *found;
  tdelete(&key, &bodies, by_frame);
  unlock(&bodies_lock);
  free(found);
  body.frame->routine = body.routine;
  record ran = {.type = RECORD_HOST_TASK, .op = body.op, .start_ns = monotonic_ns()};
  int32_t result = body.routine(gtid, task);
  ran.end_ns = monotonic_ns();
  if (tracing)
    log_append(&ran, NULL);
  return result;
}

static void time_body(struct frame *frame, traced op) {
  SERVING_OTHER("tracing a task", NULL);
  struct body *added = heap_zeroed(sizeof *added);
  *added = (struct body){frame, frame->routine, op};
  frame->routine = run_traced_body;
  lock(&bodies_lock);
  struct body *listed = *(struct body **)heap_checked(tsearch(added, &bodies, by_frame));
  *listed = *added;
  unlock(&bodies_lock);
  if (listed != added)
    free(added);
}

/* The front learns of a large task in a team of one by its routine, which must then stay. */
static bool can_time_body(const struct frame *frame) {
  return frame &&
         (!frame->alone || frame->is_counted || frame->asked.task_bytes < KMP_TASKLOOP_TASK_BYTES);
}

static int32_t traced_task_with_deps(const kmp_ident *where, int32_t gtid, kmp_task *task,
                                     int32_t count, depgraph_dependence *list,
                                     int32_t unaliased_count, depgraph_dependence *unaliased) {
  if (!tracing || is_target_task(task))
    return front_task_with_deps(where, gtid, task, count, list, unaliased_count, unaliased);
  uint64_t since = monotonic_ns();
  unawaited = site_of("task", where, NULL);
  traced op = add_host_node(unawaited, gtid, false, (depgraph_dependences){list, count});
  if (can_time_body(host_task_frame(task)))
    time_body(host_task_frame(task), op);
  else
    trace_without_steps(op);
  int32_t result = front_task_with_deps(where, gtid, task, count, list, unaliased_count, unaliased);
  trace_created(op, -1, false, since);
  return result;
}

extern _Atomic(void (*)(void)) sluice_libomp_entries[] __attribute__((weak, visibility("default")));

enum {
#define QUERY(symbol, function) ENTRY_##symbol,
#define ENTRY QUERY
#include "kmp/entries.def"
};

#define DIVERT(symbol, function)                                                                   \
  (sluice_libomp_entries[ENTRY_##symbol] = (void (*)(void))(function))

/* Each library that registers an image points the entries at the front again. */
static void note_operation(const struct site *deferred) {
  if (deferred)
    unawaited = deferred;
  if (!front_is_active() || sluice_libomp_entries[ENTRY___kmpc_omp_task_with_deps] ==
                                (void (*)(void))traced_task_with_deps)
    return;
  DIVERT(__kmpc_omp_taskwait, traced_taskwait);
  DIVERT(__kmpc_omp_wait_deps, traced_wait_deps);
  DIVERT(__kmpc_omp_taskwait_deps_51, traced_taskwait_deps);
  DIVERT(__kmpc_barrier, traced_barrier);
  DIVERT(__kmpc_cancel_barrier, traced_cancel_barrier);
  DIVERT(__kmpc_end_taskgroup, traced_end_taskgroup);
  DIVERT(__kmpc_omp_task_with_deps, traced_task_with_deps);
}

__attribute__((constructor)) static void offer_to_trace(void) {
  trace_front = (struct trace_front){note_operation, unnamed_wait, siblings_done};
}
