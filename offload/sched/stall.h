/* Says what unfinished nodes are waiting for. These take the scope's lock. */
#ifndef SCHED_STALL_H
#define SCHED_STALL_H

#include "sched/scope.h"

/* Names the host task that a gate lets through, or that a node is held for. Null if unknown. */
typedef const char *host_task_namer(const struct node *node);

/* Its operations that the device has not finished. */
size_t stall_count(struct scope *scope);
/* A line for each of its oldest nodes, whose labels start with `number`. */
void stall_describe(struct scope *scope, unsigned number, host_task_namer *host_task_of);
void stall_describe_streams(void);

#endif
