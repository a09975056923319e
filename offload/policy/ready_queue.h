/* Ready tasks in a policy's order, and the count of those that have left. The runtime and the
 * replay share it. The caller serialises all calls. */
#ifndef POLICY_READY_QUEUE_H
#define POLICY_READY_QUEUE_H

#include "policy/ranking.h"
#include "sluice/policy.h"

typedef struct ready_queue {
  ranking tasks;
  uint32_t in_flight; /* the caller lowers it when a task that it took has completed */
} ready_queue;

static inline void ready_add(ready_queue *queue, const sluice_policy *policy, sluice_task task,
                             void *item) {
  uint64_t number = task.number;
  int64_t key = policy->priority ? ~policy->priority(&task) : 0; /* unlike -, ~ cannot overflow */
  ranking_add(&queue->tasks, (ranked){key, number, item});
}

static inline bool ready_has_room(const ready_queue *queue, const sluice_policy *policy) {
  return !policy->most_in_flight || queue->in_flight < policy->most_in_flight;
}

/* Null if no task may be issued now. */
static inline void *ready_take(ready_queue *queue, const sluice_policy *policy) {
  if (!queue->tasks.count || !ready_has_room(queue, policy))
    return NULL;
  queue->in_flight++;
  return ranking_take(&queue->tasks).item;
}

#endif
