/* Moves nodes along: issues the ready ones and retires the completed ones. Any thread may do this
 * work, and the one that made it possible does. No lock is held on entry. */
#ifndef SCHED_PROGRESS_H
#define SCHED_PROGRESS_H

#include "sched/issue.h"
#include "sched/scope.h"

/* Does all that the effects ask for, and all that follows from it. Frees them. */
void progress_apply(depgraph_effects *effects);
/* The same, and one kernel of a device that is made of the same cores may run on this thread. */
void progress_lend_thread(depgraph_effects *effects);
/* Whether a ready node could be carried out as a blocking operation, without a wait. */
bool progress_may_run_in_place(const struct node *node);
/* Waits for the token, then retires its stream's completed nodes. */
void progress_until(token awaited);

/* Issues the operation, or ends the program. Returns true if it has completed already. */
bool progress_issue(const operation *op, const token_set *predecessors, issued *result);
/* Takes a node on from what progress_issue said of it. Unless it was queued, it must hold a
 * recorded operation. */
void progress_after_issue(struct node *node, bool completed, const issued *result,
                          depgraph_effects *effects);

/* Waits for all that is queued on the device, and retires it. */
void progress_quiesce(struct device *device);

#endif
