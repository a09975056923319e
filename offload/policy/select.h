#ifndef POLICY_SELECT_H
#define POLICY_SELECT_H

#include "sluice/policy.h"
#include "sluice/status.h"

/* `given` is a name or a path; null or blank means the default. Copies the policy, with what it
 * left out filled in and its numbers within bounds. */
SLUICE_MUST_CHECK sluice_status policy_select(const char *given, sluice_policy *selected);

/* Whether ready tasks go through a ready_queue. */
static inline bool policy_orders(const sluice_policy *policy) {
  return policy->priority || policy->gather_ns || policy->most_in_flight;
}

#endif
