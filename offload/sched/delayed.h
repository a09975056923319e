/* Nodes that were ready but could not be issued. Issuing them needs no help from the program, and
 * may free memory. So a node that finds no memory is starved, and fails only once none is left.
 *
 * Protocol. A delayed node is counted until the thread that issued it has run out of ready nodes,
 * for those are its successors. That thread then settles, and tries the oldest starved node. A
 * thread that starves a node is counted too until it settles, so whoever brings the count to 0
 * finds every starved node. The counters are sequentially consistent. The queue's lock is a leaf.
 */
#ifndef SCHED_DELAYED_H
#define SCHED_DELAYED_H

#include "sched/node.h"

/* These follow an attempt to issue. The last is only for a node that is_delayed. */
void delayed_by_token(struct node *node);
void delayed_by_memory(struct node *node);
void delayed_no_longer(struct node *node);

/* Whether nothing is left that could make room for it. */
bool delayed_is_last_try(const operation *op);

extern _Thread_local size_t delayed_unsettled;
struct node *delayed_settle_slowly(void);

/* For a thread without ready nodes. Returns one to try again, or null. */
static inline struct node *delayed_settle(void) {
  return __builtin_expect(delayed_unsettled != 0, 0) ? delayed_settle_slowly() : NULL;
}

/* For a caller that needs memory and is no node: waits until none is delayed. Returns
 * whether any has been issued meanwhile. */
bool delayed_await(void);

#endif
