#include "sched/progress.h"

#include "base/lock.h"
#include "observe/observe.h"
#include "sched/delayed.h"
#include "sched/failure.h"
#include "sched/flight.h"
#include "sched/order.h"
#include "sched/steering.h"

bool progress_issue(const operation *op, const token_set *predecessors, issued *result) {
  sluice_status status = issue_deferred(op, predecessors, result);
  if (status && (status != SLUICE_NO_MEMORY || delayed_is_last_try(op)))
    construct_failed(&op->construct);
  if (status)
    *result = (issued){.outcome = ISSUE_CROWDED};
  if (result->outcome != ISSUE_QUEUED || !token_done(result->token))
    return false;
  if (writebacks_land(&op->device->writebacks, op->device))
    device_failed(op->device, &op->construct);
  return true;
}

static void complete(struct node *node, depgraph_effects *effects) {
  struct scope *scope = node->scope;
  lock(&scope->lock);
  scope_remove(node, effects);
  /* While operations complete as they are issued, nobody waits, so nobody else would retire the
   * few that were queued earlier. */
  const depgraph_node *oldest = TAILQ_FIRST(&scope->graph.nodes);
  if (oldest && token_done(oldest->token))
    tokens_add(&effects->watch, oldest->token);
  scope_unlock(scope);
}

static void advance_line(struct node *node, depgraph_effects *effects) {
  depgraph_node *next = STAILQ_FIRST(&node->line);
  if (!next)
    return;
  STAILQ_REMOVE_HEAD(&node->line, in_queue);
  STAILQ_CONCAT(&node_of(next)->line, &node->line);
  STAILQ_INSERT_TAIL(&effects->ready, next, in_queue);
}

void progress_after_issue(struct node *node, bool completed, const issued *result,
                          depgraph_effects *effects) {
  if (result->outcome != ISSUE_QUEUED && result->token.stream) {
    delayed_by_token(node);
    flight_add(node, result->token);
    tokens_add(&effects->watch, result->token);
    return;
  }
  advance_line(node, effects);
  if (result->outcome != ISSUE_QUEUED) {
    delayed_by_memory(node);
    return;
  }
  if (__builtin_expect(node->is_delayed, 0))
    delayed_no_longer(node);
  if (completed) {
    complete(node, effects);
  } else {
    struct scope *scope = node->scope;
    lock(&scope->lock);
    node->vertex.watched |=
        result->lands || scope->when_empty || (node->has_turn && steering.policy.most_in_flight);
    depgraph_issued(&scope->graph, &node->vertex, result->token, effects);
    flight_add(node, result->token); /* under the lock, so whoever sees the token finds the node */
    scope_announce(node);
    unlock(&scope->lock);
  }
}

bool progress_may_run_in_place(const struct node *node) {
  const struct device *device = node->operation.device;
  TOKENS_FOREACH (wait, &node->vertex.waits)
    if (!token_done(*wait) || wait->stream->device->writebacks.staged_count)
      return false;
  return device && device->info.copies_use_cores && !node->is_steered && !node->is_delayed &&
         STAILQ_EMPTY(&node->line) && !tool_is_active;
}

/* A lent thread runs one kernel, for its lender may be holding up host tasks. Whatever becomes
 * ready beside or after that goes to the streams. */
static bool suits_lent_thread(const struct node *node, const depgraph_effects *effects) {
  return STAILQ_EMPTY(&effects->ready) && progress_may_run_in_place(node) &&
         node->operation.construct.kind == CONSTRUCT_TARGET;
}

static void start(struct node *node, depgraph_effects *effects, bool in_place) {
  if (node->is_steered && steering.orders && !node->has_turn) {
    order_add(node);
    return;
  }
  SERVING(node->operation.device ? &node->operation.construct : construct_served);
  if (in_place) {
    node->operation.deferred = false;
    if (issue_blocking(&node->operation))
      construct_failed(&node->operation.construct);
  } else if (node->operation.device) {
    issued result;
    bool completed = node->is_steered
                         ? steering_issue(node, &result)
                         : progress_issue(&node->operation, &node->vertex.waits, &result);
    progress_after_issue(node, completed, &result, effects);
    return;
  }
  if (node->when_ready)
    node->when_ready(node->argument);
  complete(node, effects);
}

static void retire(struct stream *stream, depgraph_effects *effects) {
  struct flight_list arrived = TAILQ_HEAD_INITIALIZER(arrived);
  flight_take_arrived(stream, &arrived);
  struct scope *locked = NULL;
  for (struct node *node = TAILQ_FIRST(&arrived), *next; node; node = next) {
    next = TAILQ_NEXT(node, in_flight);
    if (node->scope != locked) {
      if (locked)
        scope_unlock(locked);
      locked = node->scope;
      lock(&locked->lock);
    }
    if (node->vertex.token.stream)
      scope_remove(node, effects);
    else
      STAILQ_INSERT_TAIL(&effects->ready, &node->vertex, in_queue);
  }
  if (locked)
    scope_unlock(locked);
}

static void apply(depgraph_effects *effects, bool thread_is_lent) {
  for (;;) {
    depgraph_node *ready = STAILQ_FIRST(&effects->ready);
    if (effects->watch.count) {
      token watched = tokens_begin(&effects->watch)[--effects->watch.count];
      if (token_done(watched))
        retire(watched.stream, effects);
      else
        flight_watch(watched);
    } else if (ready) {
      STAILQ_REMOVE_HEAD(&effects->ready, in_queue);
      bool takes_thread = thread_is_lent && suits_lent_thread(node_of(ready), effects);
      thread_is_lent &= !takes_thread;
      start(node_of(ready), effects, takes_thread || node_of(ready)->runs_in_place);
    } else {
      struct node *next = __builtin_expect(steering.orders, 0) ? order_take() : NULL;
      if (!next && !(next = delayed_settle()))
        break;
      start(next, effects, false);
    }
  }
  if (effects->watch.spilled)
    tokens_free(&effects->watch);
}

void progress_apply(depgraph_effects *effects) {
  apply(effects, false);
}

void progress_lend_thread(depgraph_effects *effects) {
  apply(effects, true);
}

void progress_until(token awaited) {
  depgraph_effects effects;
  depgraph_effects_init(&effects);
  flight_sync(awaited);
  retire(awaited.stream, &effects);
  progress_apply(&effects);
}

void progress_quiesce(struct device *device) {
  SERVING_OTHER("the completion of target tasks", NULL);
  steering_catch_up();
  for (struct stream *stream = device_streams(device); stream; stream = stream->next) {
    lock(&device->lock);
    token last = {stream, stream->reserved};
    unlock(&device->lock);
    progress_until(last);
  }
}
