/* The virtual host: threads that create tasks and wait, the dependence filter, and one helper that
 * issues whatever a completion makes ready. */
#include "base/settings.h"
#include "policy/select.h"
#include "replay/simulation.h"
#include "sched/scope.h"

#include <sys/param.h>

#define NONE UINT32_MAX

struct thread {
  event creation; /* of its next operation */
  uint32_t next;
  uint32_t unfinished;
  bool waiting; /* until `unfinished` has fallen to `enough` */
  uint32_t enough;
  struct task *stuck; /* a wait or a blocking construct that it is in */
  struct thread *next_stalled;
};

struct progress {
  struct task *task; /* null before its creation and after its completion */
  uint32_t next_of_thread;
  uint32_t stalled; /* 1 + the first thread that awaits its creation */
};

struct host {
  depgraph graph;
  depgraph_effects effects;
  struct progress *operations;
  struct thread *threads;
  struct task *spare_tasks;
  uint64_t helper_clock;
  ready_queue queue;
  depgraph_queue gathered;
  event gather_end;
  bool gather_end_planned;
  uint64_t gather_deadline;
};

static const sluice_replay_operation *operation_of(const simulation *run, const struct task *task) {
  return &run->recorded->operations[task->index];
}

static uint64_t expected_ns(const depgraph_node *vertex) {
  return ((const struct task *)vertex)->expected_ns;
}

static void enqueue(simulation *run, struct task *task) {
  task->remaining_ns = depgraph_remaining(&run->host->graph, &task->vertex, expected_ns);
  ready_add(&run->host->queue, run->policy,
            (sluice_task){task->index + UINT64_C(1), settings.seed, task->expected_ns,
                          task->remaining_ns},
            task);
}

static void start(simulation *run, struct task *task, uint64_t *clock) {
  const sluice_replay_operation *op = operation_of(run, task);
  if (!is_on_device(op))
    schedule_event(run, &task->completion,
                   run->now + (op->kind == SLUICE_REPLAY_HOST_TASK ? op->run_ns : 0));
  else if (policy_orders(run->policy) && !task->has_had_turn)
    enqueue(run, task);
  else
    depgraph_issued(&run->host->graph, &task->vertex, devices_issue(run, task, clock),
                    &run->host->effects);
}

static void start_ready(simulation *run, uint64_t *clock) {
  depgraph_effects *effects = &run->host->effects;
  *clock = MAX(*clock, run->now);
  for (;;) {
    struct task *task = (struct task *)STAILQ_FIRST(&effects->ready);
    if (task)
      STAILQ_REMOVE_HEAD(&effects->ready, in_queue);
    else if ((task = ready_take(&run->host->queue, run->policy)))
      task->has_had_turn = true;
    else
      break;
    start(run, task, clock);
  }
  effects->watch.count = 0; /* every completion is noticed */
}

static void release_gathered(simulation *run, uint64_t *clock) {
  STAILQ_CONCAT(&run->host->effects.ready, &run->host->gathered);
  start_ready(run, clock);
}

static void end_gathering(simulation *run, event *happened) {
  struct host *host = run->host;
  host->gather_end_planned = run->now < host->gather_deadline;
  if (host->gather_end_planned)
    schedule_event(run, happened, host->gather_deadline);
  else
    release_gathered(run, &host->helper_clock);
}

static void gather(simulation *run) {
  struct host *host = run->host;
  if (STAILQ_EMPTY(&host->effects.ready))
    return;
  if (STAILQ_EMPTY(&host->gathered))
    host->gather_deadline = run->now + run->policy->gather_ns;
  STAILQ_CONCAT(&host->gathered, &host->effects.ready);
  if (!host->gather_end_planned)
    schedule_event(run, &host->gather_end, host->gather_deadline);
  host->gather_end_planned = true;
}

static void go_on(simulation *run, struct thread *thread, uint64_t time) {
  run->result->makespan_ns = MAX(run->result->makespan_ns, time);
  if (thread->next != NONE)
    schedule_event(run, &thread->creation, time + run->recorded->operations[thread->next].think_ns);
}

static void complete(simulation *run, event *happened) {
  struct host *host = run->host;
  struct task *task = (struct task *)((char *)happened - offsetof(struct task, completion));
  struct thread *thread = &host->threads[operation_of(run, task)->thread];
  run->result->makespan_ns = MAX(run->result->makespan_ns, run->now);
  depgraph_completed(&host->graph, &task->vertex, &host->effects);
  host->queue.in_flight -= task->has_had_turn;
  host->operations[task->index].task = NULL;
  thread->unfinished--;
  if (thread->stuck == task) {
    thread->stuck = NULL;
    go_on(run, thread, run->now);
  } else if (thread->waiting && thread->unfinished <= thread->enough) {
    thread->waiting = false;
    schedule_event(run, &thread->creation, run->now);
  }
  task->next_spare = host->spare_tasks;
  host->spare_tasks = task;
  start_ready(run, &host->helper_clock);
}

/* Whether the thread must first let tasks finish, or another thread create a predecessor. */
static bool is_held_up(simulation *run, struct thread *thread) {
  struct host *host = run->host;
  const recording *recorded = run->recorded;
  bool waits_for_all = recorded->operations[thread->next].kind == SLUICE_REPLAY_WAIT_ALL;
  if (thread->unfinished >= (waits_for_all ? 1 : SCOPE_MOST_NODES)) {
    thread->waiting = true;
    thread->enough = waits_for_all ? 0 : SCOPE_MOST_NODES / 2;
    return true;
  }
  PREDECESSORS_FOREACH (predecessor, recorded, thread->next) {
    if (host->threads[recorded->operations[*predecessor].thread].next > *predecessor)
      continue;
    uint32_t *stalled = &host->operations[*predecessor].stalled;
    thread->next_stalled = *stalled ? &host->threads[*stalled - 1] : NULL;
    *stalled = 1 + (thread - host->threads);
    return true;
  }
  return false;
}

static struct task *add_task(simulation *run, uint32_t index) {
  struct host *host = run->host;
  const sluice_replay_operation *op = &run->recorded->operations[index];
  struct task *task = host->spare_tasks;
  if (task)
    host->spare_tasks = task->next_spare;
  else
    task = heap_zeroed(sizeof *task);
  task->completion.happen = complete;
  task->index = index;
  task->has_had_turn = false;
  task->expected_ns = is_on_device(op) && op->run_ns
                          ? duration_expected(&run->measured, op->site + UINT64_C(1))
                          : 0;
  bool takes_tokens = op->kind == SLUICE_REPLAY_DEFERRED && !run->policy->host_edges;
  depgraph_add(&host->graph, &task->vertex,
               takes_tokens ? (depgraph_device){op->device, 0} : DEPGRAPH_HOST);
  PREDECESSORS_FOREACH (predecessor, run->recorded, index) {
    struct task *earlier = host->operations[*predecessor].task;
    if (earlier)
      depgraph_connect(&host->graph, &earlier->vertex, &task->vertex, &host->effects);
  }
  depgraph_release(&host->graph, &task->vertex, &host->effects);
  return host->operations[index].task = task;
}

static void create(simulation *run, event *happened) {
  struct host *host = run->host;
  struct thread *thread = (struct thread *)happened;
  uint64_t clock = run->now;
  if (is_held_up(run, thread)) {
    release_gathered(run, &clock);
    return;
  }
  const struct progress *progress = &host->operations[thread->next];
  struct task *task = add_task(run, thread->next);
  uint8_t kind = operation_of(run, task)->kind;
  thread->next = progress->next_of_thread;
  thread->unfinished++;
  for (struct thread *stalled = progress->stalled ? &host->threads[progress->stalled - 1] : NULL;
       stalled; stalled = stalled->next_stalled)
    schedule_event(run, &stalled->creation, run->now);

  if (kind != SLUICE_REPLAY_DEFERRED)
    release_gathered(run, &clock);
  else if (run->policy->gather_ns)
    gather(run);
  start_ready(run, &clock);
  if (kind == SLUICE_REPLAY_DEFERRED || kind == SLUICE_REPLAY_HOST_TASK)
    go_on(run, thread, clock);
  else
    thread->stuck = task;
}

static void open_host(simulation *run) {
  const recording *recorded = run->recorded;
  struct host *host = run->host;
  depgraph_init(&host->graph);
  depgraph_effects_init(&host->effects);
  STAILQ_INIT(&host->gathered);
  host->gather_end.happen = end_gathering;
  host->operations = heap_zeroed(sizeof *host->operations * recorded->count);
  host->threads = heap_zeroed(sizeof *host->threads * recorded->threads);
  for (uint32_t i = 0; i < recorded->threads; i++)
    host->threads[i] = (struct thread){.creation = {create}, .next = NONE};
  for (uint32_t i = recorded->count; i--;) {
    struct thread *thread = &host->threads[recorded->operations[i].thread];
    host->operations[i].next_of_thread = thread->next;
    thread->next = i;
  }
  for (uint32_t i = 0; i < recorded->threads; i++)
    go_on(run, &host->threads[i], 0);
}

static void close_host(struct host *host) {
  for (struct task *task = host->spare_tasks, *next; task; task = next) {
    next = task->next_spare;
    tokens_free(&task->vertex.waits);
    free(task);
  }
  depgraph_destroy(&host->graph);
  tokens_free(&host->effects.watch);
  free(host->queue.tasks.items);
  free(host->operations);
  free(host->threads);
}

void replay_run(const recording *recorded, const sluice_policy *policy,
                sluice_replay_result *result) {
  struct host host = {0};
  simulation *run = heap_zeroed(sizeof *run);
  run->recorded = recorded;
  run->policy = policy;
  run->result = result;
  run->host = &host;
  devices_create(run);
  open_host(run);
  while (run->agenda.count) {
    ranked next = ranking_take(&run->agenda);
    event *due = next.item;
    run->now = next.key;
    due->happen(run, due);
  }
  result->device_edges = host.graph.device_edges;
  result->host_edges = host.graph.host_edges;
  close_host(&host);
  devices_free(run);
  free(run->agenda.items);
  free(run);
}
