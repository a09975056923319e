/* Protocol. The order's lock covers everything here. It is a leaf, taken alone or inside a scope's
 * lock. Whoever takes a node from the queue or the gathered list owns it.
 *
 * No node is left behind: whoever adds one or ends a turn goes on to take what it can, the timer
 * releases gathered nodes if no wait does, and under a limit every node with a turn is watched. */
#include "sched/order.h"

#include "base/lock.h"
#include "base/thread.h"
#include "policy/ready_queue.h"
#include "sched/progress.h"
#include "sched/steering.h"
#include "trace/timing.h"

static pthread_mutex_t order_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static ready_queue queue;

static depgraph_queue gathered = STAILQ_HEAD_INITIALIZER(gathered);
static uint64_t release_at_ns;
static pthread_t timer;
static enum { TIMER_NONE, TIMER_IDLE, TIMER_BUSY, TIMER_STOPPING } timer_state;
static pthread_cond_t timer_wanted = PTHREAD_COND_INITIALIZER;

/* Blocking operations ask for a turn one at a time. Later nodes yield to the one that is asking. */
static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;
static uint64_t asking = UINT64_MAX;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;

uint64_t order_next_number(void) {
  static _Atomic uint64_t last;
  return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

void order_hurry(void) {
  depgraph_effects effects;
  depgraph_effects_init(&effects);
  lock(&order_lock);
  STAILQ_CONCAT(&effects.ready, &gathered);
  unlock(&order_lock);
  /* While there is a trace, its writer collects. */
  if (!STAILQ_EMPTY(&effects.ready) && steering.times && !tracing)
    timing_collect(NULL);
  progress_apply(&effects);
}

static void run_timer(void *unused) {
  SERVING_OTHER("the issuing of target tasks", NULL);
  (void)unused;
  lock(&order_lock);
  while (timer_state != TIMER_STOPPING) {
    if (STAILQ_EMPTY(&gathered)) {
      timer_state = TIMER_IDLE;
      pthread_cond_wait(&timer_wanted, &order_lock);
    } else if (monotonic_ns() < release_at_ns) {
      wait_until(&timer_wanted, &order_lock, release_at_ns);
    } else {
      unlock(&order_lock);
      order_hurry();
      lock(&order_lock);
    }
  }
  unlock(&order_lock);
}

void order_forget(void) {
  order_lock = LOCK_INITIALIZER;
  turnstile = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  timer_wanted = turn_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  timer_state = TIMER_NONE;
  asking = UINT64_MAX;
  queue.tasks.count = queue.in_flight = 0;
  STAILQ_INIT(&gathered);
}

/* Returns false if there is no timer to be had. */
static bool arm_timer(void) {
  if (timer_state == TIMER_STOPPING ||
      (timer_state == TIMER_NONE && thread_start(&timer, "sluice-gather", "", run_timer, NULL)))
    return false;
  if (timer_state == TIMER_IDLE)
    pthread_cond_signal(&timer_wanted);
  timer_state = TIMER_BUSY;
  return true;
}

void order_gather(struct node *node) {
  lock(&order_lock);
  if (STAILQ_EMPTY(&gathered))
    release_at_ns = monotonic_ns() + steering.policy.gather_ns;
  STAILQ_INSERT_TAIL(&gathered, &node->vertex, in_queue);
  bool armed = arm_timer();
  unlock(&order_lock);
  if (!armed)
    order_hurry();
}

static uint64_t expected_ns(const depgraph_node *vertex) {
  const struct node *node = (const struct node *)vertex;
  return node->is_steered ? steering_expected_ns(&node->operation) : 0;
}

void order_add(struct node *node) {
  sluice_task task = {.number = node->steered.number, .seed = settings.seed};
  if (steering.policy.priority) {
    lock(&node->scope->lock);
    task.expected_ns = expected_ns(&node->vertex);
    task.remaining_ns = depgraph_remaining(&node->scope->graph, &node->vertex, expected_ns);
    unlock(&node->scope->lock);
  }
  node->steered.remaining_ns = task.remaining_ns;
  lock(&order_lock);
  ready_add(&queue, &steering.policy, task, node);
  unlock(&order_lock);
}

static bool next_is_older_than(uint64_t number) {
  return queue.tasks.count && queue.tasks.items[0].number < number;
}

struct node *order_take(void) {
  lock(&order_lock);
  struct node *node = next_is_older_than(asking) ? ready_take(&queue, &steering.policy) : NULL;
  bool someone_asks = asking != UINT64_MAX;
  unlock(&order_lock);
  if (node)
    node->has_turn = true;
  else if (someone_asks)
    pthread_cond_signal(&turn_ended);
  return node;
}

void order_end_turn(void) {
  lock(&order_lock);
  queue.in_flight--;
  unlock(&order_lock);
}

/* What a mapper or a tool's callback asks for is part of an operation that has its turn. */
bool order_take_turn(void) {
  if (!steering.policy.most_in_flight || issue_current() || thread_is_ours())
    return false;
  lock(&turnstile);
  lock(&order_lock);
  asking = order_next_number();
  while (!ready_has_room(&queue, &steering.policy) || next_is_older_than(asking))
    pthread_cond_wait(&turn_ended, &order_lock);
  asking = UINT64_MAX;
  queue.in_flight++;
  unlock(&order_lock);
  unlock(&turnstile);
  return true;
}

void order_end_own_turn(void) {
  depgraph_effects effects;
  depgraph_effects_init(&effects);
  order_end_turn();
  progress_apply(&effects);
}

void order_rest(void) {
  lock(&order_lock);
  bool running = timer_state == TIMER_IDLE || timer_state == TIMER_BUSY;
  if (running)
    timer_state = TIMER_STOPPING;
  unlock(&order_lock);
  if (running) {
    pthread_cond_signal(&timer_wanted);
    pthread_join(timer, NULL);
    lock(&order_lock);
    timer_state = TIMER_NONE;
    unlock(&order_lock);
  }
  order_hurry();
}
