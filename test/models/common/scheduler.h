/* Runs queued work as late as a device may, and in a seeded order.
 *
 * Nothing runs until the host waits, polls, fills a queue or leaves work alone for a while. Then
 * one worker thread takes operations from the heads of the queues, and stops as soon as the host
 * has what it asked for. If an operation takes long, as a kernel that spins does, another worker
 * carries on with the other queues. */
#ifndef MODEL_SCHEDULER_H
#define MODEL_SCHEDULER_H

#include "model.h"

#include <sys/queue.h>

/* Usually the first member of a larger struct. Each function may be null. */
typedef struct model_operation {
  bool (*ready)(const struct model_operation *); /* may it start, now that it heads its queue? */
  void (*run)(struct model_operation *);         /* without the lock; device memory is open */
  void (*finish)(struct model_operation *);      /* the scheduler then frees it */

  uint64_t number; /* in order of submission, over all queues */
  int64_t submitted_at;
  struct model_operation *next;
} model_operation;

/* Its operations run in order. Starts zeroed, and lives until it is empty. */
typedef struct model_queue {
  unsigned id;
  uint64_t submitted, finished;
  model_operation *head, *tail;
  bool running;
  LIST_ENTRY(model_queue) link;
} model_queue;

typedef bool model_condition(const void *argument);

/* Takes an operation from model_new. It stays valid until the lock is next released. */
void model_submit(model_queue *queue, model_operation *operation);

/* These three release the lock for a time. The condition is evaluated with it held. */
void model_wait(model_condition *holds, const void *argument);
#define MODEL_FOR_EVER (INT64_MAX / 2)
void model_wait_for(model_condition *holds, const void *argument, int64_t nanoseconds);
bool model_poll(model_condition *holds, const void *argument);

/* Call when something other than a finished operation may have made one ready. */
void model_wake(void);

/* Joins the workers if no work is queued. They are libomp threads, which a hard pause must not
 * find parked. Releases the lock for a time. */
void model_stop_workers(void);

/* Follows from the seed. */
unsigned model_random_below(unsigned bound);

/* Monotonic, in nanoseconds. Needs no lock. */
int64_t model_now(void);

#endif
