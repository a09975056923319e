#include "sched/scope.h"

#include "base/lock.h"
#include "base/stats.h"
#include "base/thread.h"
#include "device/device.h"
#include "observe/observe.h"
#include "sched/holds.h"
#include "sched/order.h"
#include "sched/progress.h"
#include "sched/steering.h"
#include "sched/watchdog.h"
#include "support/idle.h"

/* Tasks are short-lived, so each thread keeps the scope of its last one, free lists and all. */
static _Thread_local struct scope *spare_scope;

static void free_scope(struct scope *scope) {
  for (struct node *node = scope->spare_nodes, *next; idle_end(node, sizeof *node); node = next) {
    next = node->next_spare;
    tokens_free(&node->vertex.waits);
    free(node->storage.items);
    free(node);
  }
  depgraph_destroy(&scope->graph);
  free(scope);
}

static _Thread_local bool frees_spare_at_exit;

static void free_spare_scope(void) {
  if (spare_scope)
    free_scope(idle_end(spare_scope, sizeof *spare_scope));
  spare_scope = NULL;
  frees_spare_at_exit = false;
}

static struct scope *scope_at(struct scope **place) {
  if (!*place && spare_scope) {
    *place = idle_end(spare_scope, sizeof *spare_scope);
    spare_scope = NULL;
  } else if (!*place) {
    *place = heap_zeroed(sizeof **place);
    (*place)->lock = LOCK_INITIALIZER;
    depgraph_init(&(*place)->graph);
  }
  return *place;
}

uint64_t scope_siblings(struct scope **scope) {
  static _Atomic uint64_t last;
  if (!scope_at(scope)->siblings)
    (*scope)->siblings = ++last;
  return (*scope)->siblings;
}

/* Somebody is about to depend on the completion of nodes. */
static void hurry(void) {
  if (__builtin_expect(steering.policy.gather_ns != 0, 0))
    order_hurry();
}

void scope_dispose(struct scope *scope) {
  SERVING_OTHER("the end of a task", NULL);
  if (scope->watched_as)
    watchdog_forget(scope);
  if (scope->siblings && tracing)
    trace_siblings_done();
  scope->siblings = 0;
  lock(&scope->lock); /* the thread that removed the last node may not have let go yet */
  unlock(&scope->lock);
  if (!frees_spare_at_exit)
    thread_at_exit(free_spare_scope);
  frees_spare_at_exit = true;
  if (spare_scope) {
    free_scope(scope);
  } else {
    spare_scope = scope;
    idle_begin(scope, sizeof *scope);
  }
}

static void adjust_holds(struct scope *scope, int change) {
  holds_adjust(change); /* first, so that whoever sees the scope's count finds this one right */
  atomic_fetch_add_explicit(&scope->holds, change, memory_order_release);
}

static void adjust_count(struct scope *scope, int change) {
  size_t count = atomic_load_explicit(&scope->count, memory_order_relaxed);
  atomic_store_explicit(&scope->count, count + change, memory_order_release);
}

/* Takes the lock, and returns with it. `device` is null for a host node. */
static struct node *add_node(struct scope *scope, struct device *device,
                             depgraph_effects *effects) {
  depgraph_effects_init(effects);
  lock(&scope->lock);
  struct node *node = idle_end(scope->spare_nodes, sizeof *node);
  if (node)
    scope->spare_nodes = node->next_spare;
  else
    node = heap_zeroed(sizeof *node);
  node->scope = scope;
  node->awaited = node->is_steered = node->has_turn = false;
  STAILQ_INIT(&node->line);
  node->when_ready = NULL;
  node->runs_in_place = false;
  node->operation.device = device;
  depgraph_add(&scope->graph, &node->vertex, device ? device->descriptor : DEPGRAPH_HOST);
  adjust_count(scope, 1);
  return node;
}

void scope_announce(const struct node *node) {
  if (!node->awaited)
    return;
  atomic_fetch_add_explicit(&node->scope->news, 1, memory_order_release);
  wakeup_notify(&node->scope->has_news);
}

void scope_remove(struct node *node, depgraph_effects *effects) {
  struct scope *scope = node->scope;
  depgraph_completed(&scope->graph, &node->vertex, effects);
  if (settings.stats) {
    stats_record(STAT_DEVICE_EDGES, scope->graph.device_edges);
    stats_record(STAT_HOST_EDGES, scope->graph.host_edges);
    scope->graph.device_edges = scope->graph.host_edges = 0;
  }
  if (__builtin_expect(node->has_turn, 0))
    order_end_turn();
  adjust_count(scope, -1);
  scope_announce(node);
  node->next_spare = scope->spare_nodes;
  scope->spare_nodes = node;
  idle_begin(node, sizeof *node);
}

void scope_unlock(struct scope *scope) {
  bool finished = scope->when_empty && TAILQ_EMPTY(&scope->graph.nodes);
  unlock(&scope->lock);
  if (!finished)
    return;
  if (scope->watched_as)
    watchdog_forget(scope);
  scope->when_empty(scope->when_empty_argument);
  free_scope(scope);
}

void scope_orphan(struct scope *scope, struct callback call) {
  hurry();
  depgraph_effects effects;
  depgraph_effects_init(&effects);
  lock(&scope->lock);
  scope->when_empty = call.function;
  scope->when_empty_argument = call.argument;
  depgraph_node *vertex;
  TAILQ_FOREACH (vertex, &scope->graph.nodes, in_graph)
    tokens_add(&effects.watch, vertex->token);
  scope_unlock(scope);
  progress_apply(&effects);
}

/* Takes the node off the ready queue if its own release has put it there. */
static bool release_to_caller(struct node *node, depgraph_effects *effects) {
  depgraph_release(&node->scope->graph, &node->vertex, effects);
  bool ready = !STAILQ_EMPTY(&effects->ready);
  STAILQ_INIT(&effects->ready);
  return ready;
}

static struct node *submit_steered(struct scope **place, const operation *op,
                                   depgraph_dependences dependences, bool held) {
  struct scope *scope = scope_at(place);
  uint64_t since = tracing ? monotonic_ns() : 0;
  traced in_trace = {0};
  if (since)
    in_trace = trace_operation(op, scope_siblings(place), steering_place(op), dependences);
  if (settings.watchdog_ms)
    watchdog_note_operation(place, dependences);

  depgraph_effects effects;
  struct node *node = add_node(scope, op->device, &effects);
  uint64_t host_edges = scope->graph.host_edges;
  steering_adopt(node, op, in_trace, held || scope_holds(scope));
  operation_record(&node->operation, op, &node->storage);
  depgraph_depend(&scope->graph, &node->vertex, dependences, &effects);
  if (held || scope->graph.host_edges != host_edges) {
    node->steered.delayed_for = WAIT_HOST_EDGE;
    node->steered.delayed_since_ns = since;
  }
  if (held)
    adjust_holds(scope, 1);
  bool ready = !held && release_to_caller(node, &effects);
  unlock(&scope->lock);

  if (ready && steering.policy.gather_ns)
    order_gather(node);
  else if (ready)
    STAILQ_INSERT_TAIL(&effects.ready, &node->vertex, in_queue);
  progress_apply(&effects);
  if (since)
    trace_created(in_trace, op->device->descriptor.number, false, since);
  return node;
}

/* An operation that can be issued at once is issued from its caller's arrays and never recorded. If
 * it has no predecessor and completes at once as well, it never becomes a node. */
void scope_submit(struct scope **scope, const operation *op, depgraph_dependences dependences) {
  static const token_set none;
  if (steers_nodes()) {
    submit_steered(scope, op, dependences, false);
    return;
  }
  issued result;
  bool completed = false, unordered = !dependences.count || !scope_count(*scope);
  if (unordered && progress_issue(op, &none, &result))
    return;

  depgraph_effects effects;
  struct node *node = add_node(scope_at(scope), op->device, &effects);
  node->operation.construct = op->construct;
  depgraph_depend(&(*scope)->graph, &node->vertex, dependences, &effects);
  bool ready = release_to_caller(node, &effects);
  if (!ready)
    operation_record(&node->operation, op, &node->storage);
  unlock(&(*scope)->lock);

  if (ready) {
    if (!unordered)
      completed = progress_issue(op, &node->vertex.waits, &result);
    if (result.outcome != ISSUE_QUEUED)
      operation_record(&node->operation, op, &node->storage);
    progress_after_issue(node, completed, &result, &effects);
  }
  progress_apply(&effects);
}

struct node *scope_submit_held(struct scope **scope, const operation *op,
                               depgraph_dependences dependences) {
  if (steers_nodes() && op)
    return submit_steered(scope, op, dependences, true);
  depgraph_effects effects;
  struct node *node = add_node(scope_at(scope), op ? op->device : NULL, &effects);
  depgraph_depend(&(*scope)->graph, &node->vertex, dependences, &effects);
  adjust_holds(*scope, 1);
  unlock(&(*scope)->lock);
  if (op)
    operation_record(&node->operation, op, &node->storage);
  progress_apply(&effects);
  return node;
}

/* Drops the hold that add_node left, and the lock. */
static void release_and_unlock(struct node *node, depgraph_effects *effects) {
  struct scope *scope = node->scope;
  depgraph_release(&scope->graph, &node->vertex, effects);
  unlock(&scope->lock);
  progress_apply(effects);
}

/* A kernel between two host tasks, on a device made of the same cores, with nothing to run beside
 * it: handing it to another thread and back would only add two wake-ups. */
static bool is_best_run_here(const struct node *node) {
  return progress_may_run_in_place(node) && node->vertex.watched &&
         depgraph_precedes_next(&node->vertex);
}

void scope_release(struct node *held, bool lends_thread) {
  depgraph_effects effects;
  depgraph_effects_init(&effects);
  lock(&held->scope->lock);
  adjust_holds(held->scope, -1);
  held->runs_in_place = depgraph_is_only_held(&held->vertex) && is_best_run_here(held);
  depgraph_release(&held->scope->graph, &held->vertex, &effects);
  unlock(&held->scope->lock);
  (lends_thread ? progress_lend_thread : progress_apply)(&effects);
}

bool scope_precedes_outside(struct scope *scope, depgraph_dependences dependences) {
  lock(&scope->lock);
  bool precedes = depgraph_note_outside(&scope->graph, dependences);
  unlock(&scope->lock);
  return precedes;
}

size_t scope_drop_implied(struct scope *scope, depgraph_dependence *dependences, size_t count) {
  size_t kept = 0;
  lock(&scope->lock);
  for (size_t i = 0; i < count; i++)
    if (!depgraph_implies_outside(&scope->graph, dependences[i]))
      dependences[kept++] = dependences[i];
  unlock(&scope->lock);
  return kept;
}

static struct node *add_call(struct scope *scope, struct callback call, depgraph_effects *effects) {
  hurry();
  struct node *node = add_node(scope, NULL, effects);
  node->when_ready = call.function;
  node->argument = call.argument;
  return node;
}

void scope_call_after(struct scope *scope, depgraph_dependences dependences, struct callback call) {
  depgraph_effects effects;
  struct node *node = add_call(scope, call, &effects);
  depgraph_follow(&scope->graph, &node->vertex, dependences, &effects);
  release_and_unlock(node, &effects);
}

void scope_call_after_span(struct scope *scope, span nodes, struct callback call) {
  depgraph_effects effects;
  struct node *node = add_call(scope, call, &effects);
  depgraph_follow_range(&scope->graph, &node->vertex, nodes.first, nodes.last, &effects);
  release_and_unlock(node, &effects);
}

static unsigned read_news(const struct scope *scope) {
  return atomic_load_explicit(&scope->news, memory_order_acquire);
}

static void await_news(struct scope *scope, unsigned seen) {
  for (unsigned round = 0; read_news(scope) == seen;) {
    if (wakeup_linger(&round))
      continue;
    uint32_t ticket = wakeup_prepare(&scope->has_news);
    if (read_news(scope) == seen)
      wakeup_sleep(&scope->has_news, ticket);
  }
}

void scope_wait_for(struct scope *scope, depgraph_dependences dependences) {
  hurry();
  depgraph_effects effects;
  struct node *node = add_node(scope, NULL, &effects);
  depgraph_follow(&scope->graph, &node->vertex, dependences, &effects);
  node->awaited = true;
  unsigned seen = read_news(scope);
  /* This thread watches the predecessors that have been issued, which spares the helpers. */
  token_set predecessors = effects.watch;
  effects.watch = (token_set){0};
  release_and_unlock(node, &effects);
  TOKENS_FOREACH (predecessor, &predecessors) {
    token_note_demand(*predecessor);
    progress_until(*predecessor);
  }
  tokens_free(&predecessors);
  await_news(scope, seen);
}

/* Newest first: one wait for the end of a stream retires everything before it. */
static void await_span(struct scope *scope, span nodes) {
  while (scope_count(scope)) {
    lock(&scope->lock);
    depgraph_node *newest = TAILQ_LAST(&scope->graph.nodes, depgraph_nodes);
    while (newest && newest->sequence > nodes.last)
      newest = TAILQ_PREV(newest, depgraph_nodes, in_graph);
    if (!newest || newest->sequence < nodes.first) {
      unlock(&scope->lock);
      return;
    }
    node_of(newest)->awaited = true;
    token own = newest->token;
    unsigned seen = read_news(scope);
    unlock(&scope->lock);
    if (own.stream)
      progress_until(own);
    await_news(scope, seen);
  }
}

void scope_wait_for_span(struct scope *scope, span nodes) {
  uint64_t since = tracing ? monotonic_ns() : 0;
  hurry();
  await_span(scope, nodes);
  if (since)
    trace_unnamed_wait(nodes.last == UINT64_MAX, since);
}

void scope_wait_until_newest_issued(struct scope *scope) {
  hurry();
  uint64_t sequence = scope_next_sequence(scope) - 1;
  while (scope_count(scope)) {
    lock(&scope->lock);
    depgraph_node *newest = TAILQ_LAST(&scope->graph.nodes, depgraph_nodes);
    bool unissued = newest && newest->sequence == sequence && !newest->token.stream;
    if (newest && newest->sequence == sequence)
      node_of(newest)->awaited = unissued;
    unsigned seen = read_news(scope);
    unlock(&scope->lock);
    if (!unissued)
      return;
    await_news(scope, seen);
  }
}

static bool has_arrived(token issued_as) {
  return issued_as.stream && token_done(issued_as) &&
         !issued_as.stream->device->writebacks.staged_count;
}

bool scope_has_unfinished(struct scope *scope) {
  if (!scope_count(scope))
    return false;
  if (!lock_in_time(&scope->lock))
    return true;
  const depgraph_node *vertex = TAILQ_FIRST(&scope->graph.nodes);
  while (vertex && has_arrived(vertex->token))
    vertex = TAILQ_NEXT(vertex, in_graph);
  unlock(&scope->lock);
  return vertex;
}

void scope_finish_issued(struct scope *scope) {
  token_set issued_nodes = {0};
  hurry();
  lock(&scope->lock);
  depgraph_node *vertex;
  TAILQ_FOREACH (vertex, &scope->graph.nodes, in_graph)
    tokens_add(&issued_nodes, vertex->token);
  unlock(&scope->lock);
  TOKENS_FOREACH (latest, &issued_nodes)
    progress_until(*latest);
  tokens_free(&issued_nodes);
}

span scope_find_unissued(struct scope *scope, bool (*matches)(const construct *, void *),
                         void *argument) {
  lock(&scope->lock);
  depgraph_node *vertex;
  TAILQ_FOREACH_REVERSE (vertex, &scope->graph.nodes, depgraph_nodes, in_graph) {
    const operation *op = &node_of(vertex)->operation;
    if (op->device && !vertex->token.stream && matches(&op->construct, argument))
      break;
  }
  span found = vertex ? (span){vertex->sequence, vertex->sequence} : (span){0};
  unlock(&scope->lock);
  return found;
}

bool scope_is_done_on_devices(struct scope *scope) {
  lock(&scope->lock);
  const depgraph_node *vertex = TAILQ_LAST(&scope->graph.nodes, depgraph_nodes);
  while (vertex && vertex_is_finished(vertex))
    vertex = TAILQ_PREV(vertex, depgraph_nodes, in_graph);
  unlock(&scope->lock);
  return !vertex;
}

span scope_older_half(struct scope *scope) {
  lock(&scope->lock);
  const depgraph_node *middle = TAILQ_FIRST(&scope->graph.nodes);
  for (size_t i = scope_count(scope) / 2; i > 0; i--)
    middle = TAILQ_NEXT(middle, in_graph);
  span half = {0, middle ? middle->sequence : 0};
  unlock(&scope->lock);
  return half;
}
