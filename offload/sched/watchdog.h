/* SLUICE_WATCHDOG: a thread that reports what is pending once nothing has moved for a while.
 *
 * Call these only if settings.watchdog_ms is set. Every operation then goes through steering.h, so
 * the usual path of an operation has no hook. */
#ifndef SCHED_WATCHDOG_H
#define SCHED_WATCHDOG_H

#include "sched/scope.h"

void watchdog_init(void);
/* Joins the thread, unless something is pending. The next operation starts it again. */
void watchdog_rest(void);

/* By the owner of `*place`, without the scope's lock, before it adds the operation or the task. */
void watchdog_note_operation(struct scope **place, depgraph_dependences dependences);
void watchdog_note_host_task(struct scope **place, const kmp_ident *where,
                             depgraph_dependences dependences, bool has_gate);
/* Before a scope that is watched is put aside or freed, without its lock. */
void watchdog_forget(struct scope *scope);

/* Lets a poll tell when exactly this operation has completed. */
void watchdog_note_issue(const operation *op, token issued);
SLUICE_MUST_CHECK sluice_status watchdog_run_blocking(const operation *op,
                                                      sluice_status (*run)(const operation *));

#endif
