/* For in_reduction, clang maps the original variable instead of a private copy. Operations on one
 * variable may belong to different tasks and devices, so they take turns across the process.
 *
 * Protocol. A variable's address picks a turnstile, whose lock covers the token of the last
 * operation through it. An operation holds all of its turnstiles while it is issued, and takes them
 * in ascending order. */
#ifndef SCHED_TURNS_H
#define SCHED_TURNS_H

#include "depgraph/token.h"
#include "map/operation.h"
#include "support/hash.h"

enum { TURNSTILE_BITS = 5 };

/* For operation.reductions. */
static inline uint32_t turnstile_of(const void *variable) {
  return UINT32_C(1) << hash_address((uintptr_t)variable, TURNSTILE_BITS);
}

/* Gives the tokens that the operation must follow. */
void turns_take(const operation *op, token_set *earlier);
/* `own` is null if the operation was not queued. */
void turns_end(const operation *op, token own);

/* After a fork or for a hard pause, when no other thread is issuing an in_reduction kernel. */
void turns_forget(void);

#endif
