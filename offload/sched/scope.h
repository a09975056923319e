/* The unfinished deferred operations of one task, which are siblings.
 *
 * Protocol. The task that owns a scope adds nodes and waits, from one thread at a time. Any thread
 * may issue and retire them. The scope's lock covers its graph and everything else here, and is not
 * held while a node is issued or a callback runs. A thread may touch a scope only while it owns it
 * or one of its nodes, so an empty scope belongs to its owner alone once the lock has been taken.
 * `count`, `holds` and `news` are stored with release order for the owner, which reads them without
 * the lock: on seeing 0 nodes, it also sees what they wrote. */
#ifndef SCHED_SCOPE_H
#define SCHED_SCOPE_H

#include "sched/node.h"
#include "support/wakeup.h"

#include <pthread.h>

/* A producer that is this far ahead waits for half of its tasks. */
enum { SCOPE_MOST_NODES = 2048 };

struct callback {
  void (*function)(void *);
  void *argument;
};

struct scope {
  pthread_mutex_t lock;
  depgraph graph;
  atomic_size_t count; /* of nodes */
  atomic_size_t holds; /* nodes that wait for something outside the graph */
  atomic_uint news;    /* changes when an awaited node is issued or completes */
  wakeup has_news;
  struct node *spare_nodes;
  void (*when_empty)(void *); /* set once the owner has ended */
  void *when_empty_argument;
  uint64_t siblings;   /* see scope_siblings; 0 until asked for */
  uint64_t watched_as; /* see watchdog.c; 0 unless it is in the list */
  TAILQ_ENTRY(scope) in_watch;
};

/* The nodes that were added from sequence number `first` to `last`. */
typedef struct span {
  uint64_t first, last;
} span;

#define SPAN_ALL ((span){0, UINT64_MAX})

/* For the owner. A null scope is empty. */

static inline size_t scope_count(const struct scope *scope) {
  return scope ? atomic_load_explicit(&scope->count, memory_order_acquire) : 0;
}

static inline size_t scope_holds(const struct scope *scope) {
  return scope ? atomic_load_explicit(&scope->holds, memory_order_acquire) : 0;
}

static inline uint64_t scope_next_sequence(const struct scope *scope) {
  return scope ? scope->graph.last_sequence + 1 : 0;
}

/* A number that no other task's children have, for the trace. Creates `*scope` if it is null. */
uint64_t scope_siblings(struct scope **scope);

/* Creates `*scope` if it is null and the operation has not completed on return. */
void scope_submit(struct scope **scope, const operation *op, depgraph_dependences dependences);
/* The node waits for scope_release as well. With a null operation it does nothing else. */
struct node *scope_submit_held(struct scope **scope, const operation *op,
                               depgraph_dependences dependences);
/* From any thread. See progress_lend_thread. */
void scope_release(struct node *held, bool lends_thread);

/* Whether a sibling outside the graph, which has these dependences, has a predecessor in it. */
bool scope_precedes_outside(struct scope *scope, depgraph_dependences dependences);
/* Keeps only those that no node of the scope has ordered after outside siblings. Returns how many.
 */
size_t scope_drop_implied(struct scope *scope, depgraph_dependence *dependences, size_t count);

/* The callback runs on any thread, perhaps before these return. */
void scope_call_after(struct scope *scope, depgraph_dependences dependences, struct callback call);
void scope_call_after_span(struct scope *scope, span nodes, struct callback call);

/* Whether every node is known to have completed, so that a wait would only retire them. */
bool scope_is_done_on_devices(struct scope *scope);

/* These block the thread, so no node may be waiting for work that only this thread can do. */
void scope_wait_for(struct scope *scope, depgraph_dependences dependences);
void scope_wait_for_span(struct scope *scope, span nodes);
void scope_wait_until_newest_issued(struct scope *scope);
/* Whether a node's results have yet to arrive. One that merely has not been retired is finished. */
bool scope_has_unfinished(struct scope *scope);
/* Waits for the nodes that are on a device now, and retires them. Another thread may do this for an
 * owner that is waiting for it. */
void scope_finish_issued(struct scope *scope);
/* The newest unissued operation for which `matches` holds, or an empty span. It runs under the
 * lock.
 */
span scope_find_unissued(struct scope *scope, bool (*matches)(const construct *, void *),
                         void *argument);
span scope_older_half(struct scope *scope);

/* The owner has ended. Helpers finish what is left, then free the scope and make the call. */
void scope_orphan(struct scope *scope, struct callback call);
/* The owner has ended and the scope is empty. */
void scope_dispose(struct scope *scope);

/* For progress.c, with the lock held. */

void scope_remove(struct node *node, depgraph_effects *effects);
void scope_announce(const struct node *node);
/* Also finishes off an orphan that has become empty. */
void scope_unlock(struct scope *scope);

#endif
