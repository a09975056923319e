#include "sched/issue.h"

#include "base/lock.h"
#include "base/stats.h"
#include "base/thread.h"
#include "observe/observe.h"
#include "sched/failure.h"
#include "sched/schedule.h"
#include "sched/shortage.h"
#include "sched/steering.h"
#include "sched/turns.h"

/* One per thread, so that the steady state allocates nothing. A mapper, a tool's callback or a
 * kernel that runs in place may itself offload, and then gets the next one. */
struct workspace {
  schedule schedule;
  struct workspace *inner;
};

static _Thread_local struct workspace *outermost, *in_use;

static void free_workspaces(void) {
  for (struct workspace *workspace = outermost, *inner; workspace; workspace = inner) {
    inner = workspace->inner;
    plan_free(&workspace->schedule.plan);
    for (int i = 0; i < PHASES; i++) {
      tokens_free(&workspace->schedule.phases[i].waits);
      free(workspace->schedule.phases[i].batches.items);
    }
    free((void *)workspace->schedule.by_device.items);
    free(workspace);
  }
  outermost = NULL;
}

/* Returns the one to go back to. */
static struct workspace *enter_workspace(const operation *op) {
  struct workspace *outer = in_use, **link = outer ? &outer->inner : &outermost;
  if (!*link) {
    if (!outermost)
      thread_at_exit(free_workspaces);
    *link = heap_zeroed(sizeof **link);
  }
  in_use = *link;
  in_use->schedule.plan.operation = op;
  return outer;
}

const operation *issue_current(void) {
  return in_use ? in_use->schedule.plan.operation : NULL;
}

sluice_status issue_await(token awaited) {
  if (!awaited.stream)
    return SLUICE_OK;
  SLUICE_TRY(token_sync(awaited, thread_is_ours()));
  return writebacks_land(&awaited.stream->device->writebacks, awaited.stream->device);
}

static bool has_mappers(const operation *op) {
  for (uint32_t i = 0; operation_has_maps(op) && op->maps.mappers && i < op->maps.count; i++)
    if (op->maps.mappers[i])
      return true;
  return false;
}

/* A device orders copies by their host addresses. It does not know what another device is writing,
 * what a mapper reads, or what a kernel reads under unified shared memory. */
static bool needs_arrived_data(const operation *op, struct device *writer) {
  const struct writebacks *pending = &writer->writebacks;
  bool writing = atomic_load_explicit(&pending->count, memory_order_acquire);
  if (writing && writer != op->device)
    return true;
  if (writer->unified_memory && atomic_load_explicit(&pending->staged_count, memory_order_acquire))
    return true;
  return (writing || writer->unified_memory) && has_mappers(op);
}

static sluice_status await_unknown_writes(const operation *op, const token_set *predecessors,
                                          token *obstacle) {
  TOKENS_FOREACH (predecessor, predecessors) {
    struct device *device = predecessor->stream->device;
    if (!needs_arrived_data(op, device))
      continue;
    if (!token_done(*predecessor)) {
      *obstacle = *predecessor;
      break;
    }
    SLUICE_TRY(writebacks_land(&device->writebacks, device));
  }
  return SLUICE_OK;
}

/* Under unified shared memory any kernel may write what this plan reads ahead of its stream, and so
 * may foreign work on an interop stream. */
static token order_after_hidden_writes(schedule *scheduled, const token_set *predecessors) {
  const plan *planned = &scheduled->plan;
  const struct device *device = planned->operation->device;
  TOKENS_FOREACH (predecessor, predecessors) {
    if (!(device->unified_memory || predecessor->stream->is_foreign) || token_done(*predecessor))
      continue;
    scheduled->inbound_is_early = false;
    if (planned->reads_pointers || scheduled->reads_at_issue)
      return *predecessor;
  }
  return (token){0};
}

static size_t held_bytes(const schedule *scheduled) {
  return scheduled->plan.freed_bytes - scheduled->plan.recycled_bytes + scheduled->staged_bytes;
}

/* Everything that can fail or be put off. Leaves the outcome ISSUE_QUEUED if nothing was. */
static sluice_status prepare(schedule *scheduled, const token_set *predecessors, issued *result) {
  const operation *op = scheduled->plan.operation;
  SLUICE_TRY(plan_make(&scheduled->plan));
  token obstacle = order_host_accesses(scheduled);
  if (!obstacle.stream)
    obstacle = order_after_hidden_writes(scheduled, predecessors);
  if (obstacle.stream) {
    *result = (issued){.outcome = ISSUE_POSTPONED, .token = obstacle};
    return SLUICE_OK;
  }
  if (op->deferred)
    obstacle = admission_obstacle(&op->device->admission, held_bytes(scheduled));
  if (obstacle.stream) {
    *result = (issued){.outcome = ISSUE_CROWDED, .token = obstacle};
    return SLUICE_OK;
  }
  if (!op->device->info.copies_pageable)
    merge_transfers(scheduled);
  SLUICE_TRY(take_staging(scheduled));
  return choose_streams(scheduled, predecessors);
}

static void commit(schedule *scheduled, const token_set *predecessors, issued *result) {
  const operation *op = scheduled->plan.operation;
  reserve_positions(scheduled, predecessors);
  plan_commit(&scheduled->plan, phase_end(&scheduled->phases[PHASE_IN]), scheduled->last);
  commit_host_accesses(scheduled);
  if (op->deferred)
    admission_note(&op->device->admission, held_bytes(scheduled), scheduled->last);
  result->token = scheduled->last;
  result->lands = scheduled->lands;
  if (settings.info & INFO_TABLE)
    table_print(&op->device->table, op->device->descriptor.number);
}

static sluice_status try_to_reserve(schedule *scheduled, const token_set *predecessors,
                                    issued *result) {
  struct device *device = scheduled->plan.operation->device;
  *result = (issued){.outcome = ISSUE_QUEUED};
  scheduled->literals = NULL;
  scheduled->lands = scheduled->lacks_pinned = scheduled->was_refused = false;
  for (struct phase *phase = scheduled->phases; phase < scheduled->phases + PHASES; phase++)
    phase->merged = phase->batches.count = phase->waits.count = 0;

  lock(&device->lock);
  if (atomic_load_explicit(&device->writebacks.count, memory_order_relaxed))
    writebacks_collect(device);
  if (device->cooling_blocks)
    pools_collect(device);
  scheduled->plan.stream =
      device->cooling_blocks ? choose_stream_early(scheduled, predecessors) : NULL;
  sluice_status status = prepare(scheduled, predecessors, result);
  if (!status && result->outcome == ISSUE_QUEUED) {
    commit(scheduled, predecessors, result);
  } else {
    return_staging(scheduled);
    plan_abandon(&scheduled->plan);
  }
  unlock(&device->lock);
  return status;
}

static bool retries(sluice_status status, schedule *scheduled, struct shortage *shortage) {
  if (shortage_retries(status, scheduled->plan.operation->device, shortage))
    return true;
  if (!status || !scheduled->lacks_pinned || scheduled->may_stage_pageable)
    return false;
  return scheduled->may_stage_pageable = true;
}

/* Other threads are waiting for the reserved positions, so there is no way back. Only a routine can
 * tell its caller that the data has not moved. */
static void handle_refusal(schedule *scheduled) {
  const operation *op = scheduled->plan.operation;
  if (op->deferred || op->construct.kind != CONSTRUCT_COPY || submit_empty_rest(scheduled))
    device_failed(op->device, &op->construct);
  scheduled->was_refused = true;
}

static sluice_status reserve_and_submit(schedule *scheduled, const token_set *predecessors,
                                        issued *result) {
  const operation *op = scheduled->plan.operation;
  *result = (issued){.outcome = ISSUE_POSTPONED};
  SLUICE_TRY(await_unknown_writes(op, predecessors, &result->token));
  if (result->token.stream)
    return SLUICE_OK;
  plan_expand(&scheduled->plan, op);
  sluice_status status;
  struct shortage shortage = {.is_node = op->deferred};
  scheduled->may_stage_pageable = false;
  do
    status = try_to_reserve(scheduled, predecessors, result);
  while (retries(status, scheduled, &shortage));
  if (status || result->outcome != ISSUE_QUEUED)
    return status;
  observe_start(&scheduled->plan);
  if (submit(scheduled))
    handle_refusal(scheduled);
  return SLUICE_OK;
}

static sluice_status join_reduction(schedule *scheduled, const token_set *predecessors,
                                    issued *result) {
  const operation *op = scheduled->plan.operation;
  token_set earlier = {0}, all = {0};
  tokens_add_all(&all, predecessors);
  turns_take(op, &earlier);
  sluice_status status = SLUICE_OK;
  TOKENS_FOREACH (last, &earlier) {
    if (last->stream->device == op->device)
      tokens_add(&all, *last);
    else if (!status)
      status = issue_await(*last);
  }
  if (!status)
    status = reserve_and_submit(scheduled, &all, result);
  turns_end(op, !status && result->outcome == ISSUE_QUEUED ? result->token : (token){0});
  tokens_free(&earlier);
  tokens_free(&all);
  return status;
}

static sluice_status issue(const token_set *predecessors, issued *result) {
  schedule *scheduled = &in_use->schedule;
  return (scheduled->plan.operation->reductions ? join_reduction : reserve_and_submit)(
      scheduled, predecessors, result);
}

sluice_status issue_deferred(const operation *op, const token_set *predecessors, issued *result) {
  struct workspace *outer = enter_workspace(op);
  sluice_status status = issue(predecessors, result);
  if (!status && result->outcome == ISSUE_QUEUED)
    observe_finish(&in_use->schedule.plan);
  in_use = outer;
  stats_add(!status && result->outcome == ISSUE_QUEUED ? STAT_DEFERRED : STAT_POSTPONED, 1);
  return status;
}

/* Memory that is too large to keep in the pool goes back to the driver at once. */
static void release_large_memory(const plan *planned) {
  struct device *device = planned->operation->device;
  if (planned->freed_bytes <= device->memory.most_idle_bytes)
    return;
  lock(&device->lock);
  pools_collect(device);
  unlock(&device->lock);
}

static sluice_status issue_and_wait(const operation *op) {
  static const token_set none;
  issued result;
  do {
    SLUICE_TRY(issue(&none, &result));
    bool lands = result.lands || result.outcome != ISSUE_QUEUED;
    if (lands ? issue_await(result.token) : token_sync(result.token, false))
      device_failed(op->device, &op->construct);
  } while (result.outcome != ISSUE_QUEUED);
  release_large_memory(&in_use->schedule.plan);
  observe_finish(&in_use->schedule.plan);
  return in_use->schedule.was_refused ? SLUICE_FAILED : SLUICE_OK;
}

static sluice_status run_blocking(const operation *op) {
  struct workspace *outer = enter_workspace(op);
  sluice_status status = issue_and_wait(op);
  in_use = outer;
  stats_add(STAT_BLOCKING, 1);
  return status;
}

sluice_status issue_blocking(const operation *op) {
  return steers_nodes() ? steering_run_blocking(op, run_blocking) : run_blocking(op);
}
