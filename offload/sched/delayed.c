#include "sched/delayed.h"

#include "base/lock.h"
#include "base/thread.h"

#include <unistd.h>

static atomic_size_t counted, settled, starved_count;
static pthread_mutex_t starved_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static depgraph_queue starved = STAILQ_HEAD_INITIALIZER(starved);

_Thread_local size_t delayed_unsettled;
static _Thread_local bool has_issued, is_last_try;
static _Thread_local const struct node *retried;

static void forget_after_fork(void) {
  counted = settled = starved_count = delayed_unsettled = 0;
  starved_lock = LOCK_INITIALIZER;
  STAILQ_INIT(&starved);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_after_fork);
}

static void count(struct node *node) {
  if (!node->is_delayed)
    counted++;
  node->is_delayed = true;
}

static void owe(struct node *node) {
  node->is_delayed = false;
  delayed_unsettled++;
  retried = NULL;
}

void delayed_by_token(struct node *node) {
  count(node);
  retried = NULL;
}

void delayed_by_memory(struct node *node) {
  bool was_oldest = node == retried;
  count(node);
  owe(node);
  lock(&starved_lock);
  if (was_oldest)
    STAILQ_INSERT_HEAD(&starved, &node->vertex, in_queue);
  else
    STAILQ_INSERT_TAIL(&starved, &node->vertex, in_queue);
  starved_count++;
  unlock(&starved_lock);
}

void delayed_no_longer(struct node *node) {
  owe(node);
  has_issued = true;
}

bool delayed_is_last_try(const operation *op) {
  return retried && op == &retried->operation && is_last_try;
}

struct node *delayed_settle_slowly(void) {
  bool may_have_freed = has_issued;
  settled += delayed_unsettled;
  delayed_unsettled = 0;
  has_issued = false;
  if (!starved_count)
    return NULL;
  lock(&starved_lock);
  size_t settled_so_far = settled; /* read first, so that it is not above `counted` */
  is_last_try = settled_so_far == counted;
  struct node *oldest = may_have_freed || is_last_try ? node_of(STAILQ_FIRST(&starved)) : NULL;
  if (oldest) {
    count(oldest);
    STAILQ_REMOVE_HEAD(&starved, in_queue);
    starved_count--;
  }
  unlock(&starved_lock);
  retried = oldest;
  return oldest;
}

/* The nodes may be waiting for this very thread, further up its stack, so it gives up if none
 * moves: the caller has waited for the tokens that delay them. Other threads may add more for ever.
 */
bool delayed_await(void) {
  enum { NAP_MICROSECONDS = 100, MOST_IDLE_NAPS = 20000, MOST_AWAITED = 4096 };
  size_t before = settled, seen = before;
  if (thread_is_ours() || delayed_unsettled)
    return false;
  for (unsigned idle_naps = 0;
       seen < counted && seen - before < MOST_AWAITED && idle_naps < MOST_IDLE_NAPS;) {
    usleep(NAP_MICROSECONDS);
    idle_naps = settled == seen ? idle_naps + 1 : 0;
    seen = settled;
  }
  return seen != before;
}
