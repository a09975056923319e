/* Records what the scheduler does, as docs/trace-format.md describes.
 *
 * The program's threads only append binary records to a log. A writer thread rebuilds the task
 * graph from them, gathers the device's times and formats the file. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "depgraph/depgraph.h"
#include "map/operation.h"
#include "trace/clock.h"

#include <stdatomic.h>

/* Set before the first operation. Cleared only in the child of a fork. */
extern atomic_bool tracing;

/* An operation in the trace. */
typedef struct traced {
  uint64_t id; /* 0: it is not traced */
  const struct site *site;
} traced;

enum trace_reason {
  WAIT_TASKWAIT,
  WAIT_TASKGROUP,
  WAIT_BARRIER,
  WAIT_DEPEND,
  WAIT_BLOCKING,
  WAIT_THROTTLE,
  WAIT_HOST_EDGE,
  WAIT_HOST_DATA,
  WAIT_ADMISSION,
};

SLUICE_MUST_CHECK sluice_status trace_start(const char *path, const char *policy);

/* The calling thread enters a construct. `siblings` is any number that only its siblings share,
 * and `place` is what the filter is told. */
traced trace_operation(const operation *op, uint64_t siblings, depgraph_device place,
                       depgraph_dependences dependences);
/* It leaves the construct. */
void trace_created(traced created, int device, bool blocking, uint64_t since_ns);
/* The operation has been issued, and no times will come for it. */
void trace_without_steps(traced issued_op);
/* The operation, and no thread, has waited. */
void trace_delay(traced delayed, enum trace_reason reason, uint64_t since_ns);

/* The calling thread has waited for its target tasks: for all of them, or as a throttle. This adds
 * nothing to a wait that has an entry point of its own, which is recorded there with its line. */
void trace_unnamed_wait(bool for_all, uint64_t since_ns);
/* The running task has ended, and its target tasks have completed. */
void trace_siblings_done(void);

#endif
