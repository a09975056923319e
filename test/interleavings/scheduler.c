/* offload/sched's scopes, progress and flights, over the dependence graph. Planning is left out: an
 * operation takes the next position of a stream, or is first put off in the way that its task asks.
 */
#include "base/lock.h"
#include "explore.h"
#include "sched/flight.h"
#include "sched/progress.h"
#include "sched/steering.h"
#include "trace/trace.h"

enum { STREAMS = 2, MOST_TASKS = 3 };

typedef struct task {
  int stream;
  const struct task *after;    /* its predecessor, if it has one */
  const struct task *obstacle; /* it is put off until that has completed */
  bool needs_release, lacks_memory;
  int position; /* 0 until it is issued */
} task;

static task tasks[MOST_TASKS];
static bool is_released;

static sluice_status sync_stream(sluice_stream *stream, uint64_t position, bool patient) {
  (void)patient;
  explore_await(&stream->completed, (int)position);
  return SLUICE_OK;
}

static sluice_status mark_stream(sluice_stream *stream, uint64_t position) {
  (void)stream, (void)position;
  return SLUICE_OK;
}

static const sluice_plugin plugin = {.sync = sync_stream, .mark = mark_stream};
static struct device device = {.plugin = &plugin};
static sluice_stream natives[STREAMS];
static struct stream streams[STREAMS];

static token token_of(const task *asked) {
  return (token){&streams[asked->stream], asked->position};
}

/* The test's own view, which is no step of a thread. */
static bool has_completed(const task *asked) {
  return asked->position && *(int *)&natives[asked->stream].completed >= asked->position;
}

static bool waits_for(const token_set *waits, const task *predecessor) {
  TOKENS_FOREACH (wait, waits)
    if (wait->stream == token_of(predecessor).stream &&
        (int)wait->position >= predecessor->position)
      return true;
  return false;
}

static int issue_count;
static task *issued_in_order[MOST_TASKS];

sluice_status issue_deferred(const operation *op, const token_set *predecessors, issued *result) {
  task *own = &tasks[op->maps.count];
  explore_yield();
  REQUIRE(!own->position && (is_released || !own->needs_release));
  if (own->after) {
    REQUIRE(own->after->position);
    REQUIRE(has_completed(own->after) || waits_for(predecessors, own->after));
  }
  if (own->lacks_memory && !own->obstacle->position)
    return SLUICE_NO_MEMORY;
  if (!own->lacks_memory && own->obstacle && !has_completed(own->obstacle)) {
    *result = (issued){.outcome = ISSUE_POSTPONED, .token = token_of(own->obstacle)};
    return SLUICE_OK;
  }
  own->position = (int)++streams[own->stream].reserved;
  *(uint64_t *)&natives[own->stream].submitted = own->position;
  issued_in_order[issue_count++] = own;
  *result = (issued){.outcome = ISSUE_QUEUED, .token = token_of(own)};
  return SLUICE_OK;
}

void operation_record(operation *copy, const operation *original, operation_storage *storage) {
  (void)storage;
  *copy = *original;
}

/* In the order of issue, which respects every wait. */
static void run_device(void *count) {
  for (int i = 0; i < (intptr_t)count; i++) {
    explore_await(&issue_count, i + 1);
    *(uint64_t *)&natives[issued_in_order[i]->stream].completed = issued_in_order[i]->position;
  }
}

static _Thread_local struct scope *scope;

static void begin(intptr_t task_count) {
  for (int i = 0; i < STREAMS; i++) {
    streams[i] = (struct stream){.native = &natives[i], .device = &device};
    TAILQ_INIT(&streams[i].flight.nodes);
  }
  explore_start(run_device, (void *)task_count);
}

/* A task writes its own address, and reads its predecessor's. */
static struct node *submit_task(int number, task described) {
  tasks[number] = described;
  operation op = {.device = &device, .deferred = true, .maps.count = number};
  depgraph_dependence list[] = {{.address = (uintptr_t)&tasks[number], .kind = DEPGRAPH_OUT},
                                {.address = (uintptr_t)described.after, .kind = DEPGRAPH_IN}};
  depgraph_dependences dependences = {list, described.after ? 2 : 1};
  if (described.needs_release)
    return scope_submit_held(&scope, &op, dependences);
  scope_submit(&scope, &op, dependences);
  return NULL;
}

#define READING(task)                                                                              \
  (depgraph_dependences){&(depgraph_dependence){(uintptr_t)(task), 0, DEPGRAPH_IN}, 1}

static void release(void *held) {
  is_released = true;
  scope_release(held, false);
}

static int calls;

static void check_completed(void *awaited) {
  REQUIRE(has_completed(awaited));
  calls++;
}

static void wait_for_all(int task_count) {
  scope_wait_for_span(scope, SPAN_ALL);
  for (int i = 0; i < task_count; i++)
    REQUIRE(has_completed(&tasks[i]));
  REQUIRE(!scope_count(scope) && !scope_holds(scope));
}

/* The thread keeps one spare scope, and frees the second. */
static void dispose(void) {
  struct scope *spare = NULL;
  if (!scope)
    return;
  scope_siblings(&spare);
  scope_dispose(spare);
  scope_dispose(scope);
}

static void a_host_task_releases_a_chain(void) {
  begin(2);
  explore_start(release, submit_task(0, (task){.needs_release = true}));
  submit_task(1, (task){.after = &tasks[0], .stream = explore_choose(STREAMS)});
  wait_for_all(2);
  dispose();
}

static void a_helper_opens_gates(void) {
  begin(2);
  int gates = 0;
  for (int i = 0; i < 2; i++) {
    submit_task(i, (task){.after = i ? &tasks[0] : NULL});
    if (scope) {
      scope_call_after(scope, READING(&tasks[i]), (struct callback){check_completed, &tasks[i]});
      gates++;
    }
  }
  explore_await(&calls, gates);
  wait_for_all(2);
  REQUIRE(calls == gates);
}

static void the_owner_and_a_helper_both_retire(void) {
  begin(1);
  submit_task(0, (task){0});
  if (!scope)
    return;
  scope_call_after(scope, READING(&tasks[0]), (struct callback){check_completed, &tasks[0]});
  wait_for_all(1);
  REQUIRE(calls == 1);
  dispose();
}

static void a_wait_for_one_dependence(void) {
  begin(1);
  explore_start(release, submit_task(0, (task){.needs_release = true}));
  scope_wait_for(scope, READING(&tasks[0]));
  REQUIRE(has_completed(&tasks[0]));
}

static void an_orphan_is_finished_by_others(void) {
  begin(1);
  explore_start(release, submit_task(0, (task){.needs_release = true}));
  scope_orphan(scope, (struct callback){check_completed, &tasks[0]});
  explore_await(&calls, 1);
}

static void postponed_tasks_are_issued_in_line(void) {
  begin(3);
  submit_task(0, (task){0});
  submit_task(1, (task){.obstacle = &tasks[0]});
  submit_task(2, (task){.obstacle = &tasks[0]});
  explore_await(&issue_count, 3);
  wait_for_all(3);
}

/* Task 1, once it is issued, frees the memory that task 2 needs. */
static void a_starved_task_outwaits_a_postponed_one(void) {
  begin(3);
  submit_task(0, (task){0});
  submit_task(1, (task){.obstacle = &tasks[0]});
  submit_task(2, (task){.obstacle = &tasks[1], .lacks_memory = true});
  explore_await(&issue_count, 3);
}

static void a_wait_for_an_issue(void) {
  begin(2);
  explore_start(release, submit_task(0, (task){.needs_release = true}));
  submit_task(1, (task){.after = &tasks[0]});
  scope_wait_until_newest_issued(scope);
  REQUIRE(tasks[1].position);
  scope_wait_for(scope, READING(&tasks[1]));
  REQUIRE(has_completed(&tasks[1]));
}

static void submit_and_wait(void *number) {
  submit_task((int)(intptr_t)number, (task){0});
  if (scope)
    scope_wait_for_span(scope, SPAN_ALL);
  REQUIRE(has_completed(&tasks[(intptr_t)number]));
  dispose();
}

static void two_owners_share_a_stream(void) {
  begin(2);
  pthread_t other = explore_start(submit_and_wait, (void *)1);
  submit_and_wait(0);
  pthread_join(other, NULL);
}

/* Host task, kernel, kernel on another stream, host task; and the owner waits for all. */
static void every_kind_of_edge(void) {
  begin(2);
  explore_start(release, submit_task(0, (task){.needs_release = true}));
  submit_task(1, (task){.after = &tasks[0], .stream = 1});
  scope_call_after(scope, READING(&tasks[1]), (struct callback){check_completed, &tasks[1]});
  wait_for_all(2);
  REQUIRE(calls == 1);
  dispose();
}

static void stop_helper(void *unused) {
  (void)unused;
  flight_stop_helper(&streams[0]);
}

static void a_helper_is_stopped_while_it_is_wanted(void) {
  begin(1);
  submit_task(0, (task){0});
  if (!scope)
    return;
  flight_watch((token){&streams[0], 0});
  pthread_t stopper = explore_start(stop_helper, NULL);
  scope_call_after(scope, READING(&tasks[0]), (struct callback){check_completed, &tasks[0]});
  explore_await(&calls, 1);
  pthread_join(stopper, NULL);
}

const scenario scenarios[] = {SCENARIO(a_host_task_releases_a_chain),
                              SCENARIO(a_helper_opens_gates),
                              SCENARIO(the_owner_and_a_helper_both_retire),
                              SCENARIO(a_wait_for_one_dependence),
                              SCENARIO(an_orphan_is_finished_by_others),
                              SCENARIO(postponed_tasks_are_issued_in_line),
                              SCENARIO(a_starved_task_outwaits_a_postponed_one),
                              SCENARIO(a_wait_for_an_issue),
                              SCENARIO(two_owners_share_a_stream),
                              SCENARIO(every_kind_of_edge),
                              SCENARIO(a_helper_is_stopped_while_it_is_wanted),
                              {0}};
