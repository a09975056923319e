#include "scheduler.h"

#include "regions.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
  /* Times in nanoseconds. */
  NEGLECT_TIME = 3000000, /* work this old runs though nobody has asked */
  STUCK_TIME = 1000000,   /* an operation this long no longer holds up other queues */
  MAX_WORKERS = 256,
  MAX_BURST = 16,       /* operations taken from one queue in a row */
  MAX_POLL_CREDIT = 32, /* operations that one poll lets run */
};

typedef struct waiter {
  model_condition *holds;
  const void *argument;
  bool satisfied;
  bool polls; /* it is satisfied too once `credit` is spent, and demands no more than that */
  pthread_cond_t wake;
  LIST_ENTRY(waiter) link;
} waiter;

static LIST_HEAD(, model_queue) busy_queues;
static LIST_HEAD(, waiter) waiters;
static unsigned credit;
static model_queue *favourite;
static unsigned burst;

static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static pthread_t workers[MAX_WORKERS];
static unsigned worker_count, running_count;
static uintptr_t generation; /* a worker of an earlier one exits */
static int64_t last_start;

int64_t model_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void sleep_for(pthread_cond_t *condition, int64_t nanoseconds) {
  int64_t until = model_now() + nanoseconds;
  pthread_cond_clockwait(condition, &model_lock, CLOCK_MONOTONIC,
                         &(struct timespec){until / 1000000000, until % 1000000000});
}

unsigned model_random_below(unsigned bound) {
  static uint64_t draws;
  uint64_t bits = (model.seed << 32) + ++draws;
  for (int round = 0; round < 3; round++)
    bits = (bits ^ (bits >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
  return (unsigned)(bits >> 32) % bound;
}

static bool can_start(const model_queue *queue) {
  const model_operation *head = queue->head;
  return head && !queue->running && (!head->ready || head->ready(head));
}

static bool is_demanded(int64_t now) {
  if (credit)
    return true;
  waiter *each;
  LIST_FOREACH (each, &waiters, link)
    if (!each->satisfied && !each->polls)
      return true;
  model_queue *queue;
  LIST_FOREACH (queue, &busy_queues, link)
    if (now - queue->head->submitted_at > NEGLECT_TIME && can_start(queue))
      return true;
  return false;
}

/* Half of the time the newest work goes first, which is what a missing dependence fears most. */
static model_queue *choose_queue(void) {
  if (favourite && burst && can_start(favourite)) {
    burst--;
    return favourite;
  }
  model_queue *queue, *newest = NULL, *any = NULL;
  unsigned candidates = 0;
  LIST_FOREACH (queue, &busy_queues, link) {
    if (!can_start(queue))
      continue;
    if (!newest || queue->head->number > newest->head->number)
      newest = queue;
    if (model_random_below(++candidates) == 0)
      any = queue;
  }
  if (!any)
    return NULL;
  burst = model_random_below(2) ? model_random_below(MAX_BURST) : 0;
  return favourite = model_random_below(2) ? newest : any;
}

/* Device memory closes before the host hears anything. */
static void tell_waiters(void) {
  waiter *each;
  LIST_FOREACH (each, &waiters, link) {
    if (each->satisfied || !((each->polls && !credit) || each->holds(each->argument)))
      continue;
    each->satisfied = true;
    if (each->polls)
      credit = 0;
    if (!running_count)
      memory_set_open(false);
    pthread_cond_signal(&each->wake);
  }
}

static void *work(void *its_generation);

static void add_worker(void) {
  MODEL_REQUIRE(worker_count < MAX_WORKERS, "more than %d operations are stuck", MAX_WORKERS);
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  int error = pthread_create(&workers[worker_count], NULL, work, (void *)generation);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  MODEL_REQUIRE(!error, "cannot start a thread");
  pthread_setname_np(workers[worker_count++], "driver-model");
}

void __tsan_ignore_thread_begin(void) __attribute__((weak));
void __tsan_ignore_thread_end(void) __attribute__((weak));

/* ThreadSanitizer cannot see a device, and is not told how a model orders its work. */
static void run_unseen(model_operation *operation) {
  if (__tsan_ignore_thread_begin)
    __tsan_ignore_thread_begin();
  operation->run(operation);
  if (__tsan_ignore_thread_end)
    __tsan_ignore_thread_end();
}

static void run_head(model_queue *queue, int64_t now) {
  model_operation *operation = queue->head;
  if (operation->run) {
    queue->running = true;
    last_start = now;
    /* One worker is always free to notice that this one is stuck. */
    if (++running_count == worker_count)
      add_worker();
    memory_set_open(true);
    pthread_mutex_unlock(&model_lock);
    run_unseen(operation);
    pthread_mutex_lock(&model_lock);
    running_count--;
    queue->running = false;
  }
  credit -= credit > 0;
  queue->finished++;
  if (!(queue->head = operation->next)) {
    LIST_REMOVE(queue, link);
    if (favourite == queue)
      favourite = NULL;
  }
  model_note(EVENT_FINISH, "operation=%" PRIu64, operation->number);
  if (operation->finish)
    operation->finish(operation);
  free(operation);
  tell_waiters();
}

static void *work(void *its_generation) {
  pthread_mutex_lock(&model_lock);
  while (generation == (uintptr_t)its_generation) {
    int64_t now = model_now();
    bool may_start = (!running_count || now - last_start > STUCK_TIME) && is_demanded(now);
    model_queue *queue = may_start ? choose_queue() : NULL;
    if (queue) {
      run_head(queue, now);
      continue;
    }
    if (!running_count)
      memory_set_open(false);
    if (LIST_EMPTY(&busy_queues)) {
      credit = 0;
      pthread_cond_wait(&work_changed, &model_lock);
    } else {
      sleep_for(&work_changed, STUCK_TIME);
    }
  }
  pthread_mutex_unlock(&model_lock);
  return NULL;
}

void model_submit(model_queue *queue, model_operation *operation) {
  static uint64_t last_number;
  static unsigned last_queue;
  if (!queue->id)
    queue->id = ++last_queue;
  operation->number = ++last_number;
  operation->submitted_at = model_now();
  if (!worker_count)
    add_worker();
  /* Every worker starts its timer: any of them may be the one that is left free. */
  if (LIST_EMPTY(&busy_queues))
    pthread_cond_broadcast(&work_changed);
  if (queue->head) {
    queue->tail->next = operation;
  } else {
    queue->head = operation;
    LIST_INSERT_HEAD(&busy_queues, queue, link);
  }
  queue->tail = operation;
  queue->submitted++;
}

void model_wake(void) {
  tell_waiters();
  pthread_cond_signal(&work_changed);
}

static void demand(model_condition *holds, const void *argument, bool polls, int64_t nanoseconds) {
  waiter self = {holds, argument, .polls = polls, .wake = PTHREAD_COND_INITIALIZER};
  LIST_INSERT_HEAD(&waiters, &self, link);
  pthread_cond_signal(&work_changed);
  for (int64_t until = model_now() + nanoseconds; !self.satisfied && model_now() < until;)
    sleep_for(&self.wake, until - model_now());
  LIST_REMOVE(&self, link);
  pthread_cond_destroy(&self.wake);
}

void model_wait_for(model_condition *holds, const void *argument, int64_t nanoseconds) {
  if (!holds(argument))
    demand(holds, argument, false, nanoseconds);
  if (model.joins_idle_workers)
    model_stop_workers();
}

void model_wait(model_condition *holds, const void *argument) {
  model_wait_for(holds, argument, MODEL_FOR_EVER);
}

/* Lets a few operations run and waits a moment for them, so that the number of polls a program
 * makes depends on the seed more than on the load of the machine. */
bool model_poll(model_condition *holds, const void *argument) {
  if (!holds(argument) && model_random_below(4)) {
    credit = 1 + model_random_below(MAX_POLL_CREDIT);
    demand(holds, argument, true, STUCK_TIME);
  }
  bool result = holds(argument);
  if (model.joins_idle_workers)
    model_stop_workers();
  return result;
}

void model_stop_workers(void) {
  if (!LIST_EMPTY(&busy_queues))
    return;
  pthread_t leaving[MAX_WORKERS];
  unsigned count = worker_count;
  for (unsigned i = 0; i < count; i++)
    leaving[i] = workers[i];
  worker_count = 0;
  generation++;
  pthread_cond_broadcast(&work_changed);
  pthread_mutex_unlock(&model_lock);
  for (unsigned i = 0; i < count; i++)
    pthread_join(leaving[i], NULL);
  pthread_mutex_lock(&model_lock);
}
