/* Moves nodes along: issues the ready ones and retires the completed ones. Any thread may do this
 * work, and the one that made it possible does. No lock is held on entry. */
#ifndef SCHED_PROGRESS_H
#define SCHED_PROGRESS_H

#include "sched/issue.h"
#include "sched/scope.h"

/* Does all that the effects ask for, and all that follows from it. Frees them. */
void progress_apply(depgraph_effects *effects);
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
