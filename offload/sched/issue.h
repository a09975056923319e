/* Carries out one operation whose dependences have been dealt with. */
#ifndef SCHED_ISSUE_H
#define SCHED_ISSUE_H

#include "depgraph/token.h"
#include "map/operation.h"

typedef struct issued {
  enum {
    ISSUE_QUEUED,    /* `token` is its own; null if there was nothing to do */
    ISSUE_POSTPONED, /* it touches host memory that is final only once `token` has been retired */
    ISSUE_CROWDED,   /* the device holds too much memory until `token` has completed; if
                        that is null, until another operation has freed some */
  } outcome;
  token token;
  bool lands; /* it has a staged write-back */
} issued;

/* Queues a deferred operation behind its predecessors, and does not wait for the device. A failure
 * after the first step has been queued ends the program. */
SLUICE_MUST_CHECK sluice_status issue_deferred(const operation *op, const token_set *predecessors,
                                               issued *result);
/* Returns once the operation has completed and its data has arrived. */
SLUICE_MUST_CHECK sluice_status issue_blocking(const operation *op);
/* Returns once the token has completed and its data has arrived. */
SLUICE_MUST_CHECK sluice_status issue_await(token awaited);

/* The operation that the calling thread is issuing, or null. */
const operation *issue_current(void);

#endif
