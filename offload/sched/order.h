/* For a policy that orders ready tasks, holds them back or limits how many are in flight. A ready
 * node joins one queue for the whole process, and whichever thread next makes progress takes it. */
#ifndef SCHED_ORDER_H
#define SCHED_ORDER_H

#include "sched/node.h"

uint64_t order_next_number(void);

/* No lock is held in these. */

/* Holds back a node that was ready when it was created. */
void order_gather(struct node *node);
/* The program is about to wait, so nothing is to be held back any longer. */
void order_hurry(void);
void order_add(struct node *node);
/* Null if none may be issued now. The node has a turn until it completes. */
struct node *order_take(void);

/* Waits for a turn for a blocking operation. Returns false if none is needed. */
bool order_take_turn(void);
void order_end_own_turn(void);
/* Issues what is ready, and joins the thread that ends a gathering. It restarts when needed. */
void order_rest(void);
/* In the child of a fork: the parent's tasks are not the child's. */
void order_forget(void);

/* A scope's lock may be held. Call progress_apply afterwards. */
void order_end_turn(void);

#endif
