/* Where a policy other than the default, or a trace, takes part in scheduling. Without either, each
 * hook costs one test of a flag.
 *
 * Protocol. The first operation reads the settings and fills in `steering`. Every operation passes
 * steers_nodes first, whose acquire load, or else its pthread_once, publishes the rest. */
#ifndef SCHED_STEERING_H
#define SCHED_STEERING_H

#include "sched/issue.h"
#include "sched/node.h"
#include "sched/schedule.h"
#include "sluice/policy.h"

extern struct steering {
  atomic_bool nodes; /* every deferred operation becomes a node; also true until the start */
  bool lanes;        /* the policy might leave a predecessor's stream, or keeps books */
  bool orders;       /* see order.h */
  bool times;
  sluice_policy policy;
} steering;

/* Returns steering.nodes. Ends the program if the policy or the trace cannot be had. */
bool steering_start(void);

static inline bool steers_nodes(void) {
  return __builtin_expect(atomic_load_explicit(&steering.nodes, memory_order_acquire), 0) &&
         steering_start();
}

/* What the filter is told about the operation. */
depgraph_device steering_place(const operation *op);
/* Of its kernel; 0 if it has none. */
uint64_t steering_expected_ns(const operation *op);
/* Before the node is released, with its scope's lock. It `may_be_held` if it or a sibling waits for
 * a host task. */
void steering_adopt(struct node *node, const operation *op, traced in_trace, bool may_be_held);
/* progress_issue, for such a node. */
bool steering_issue(struct node *node, issued *result);
SLUICE_MUST_CHECK sluice_status steering_run_blocking(const operation *op,
                                                      sluice_status (*run)(const operation *));

/* Returns once the operations that only the policy was keeping back have been issued. */
void steering_catch_up(void);

/* Returns an index below the device's lane_count. Needs the device's lock. */
unsigned steering_choose_lane(const schedule *scheduled, enum stream_role role,
                              const token_set *predecessors);
/* In the turn of the phase's stream. */
SLUICE_MUST_CHECK sluice_status steering_time_phase(const schedule *scheduled,
                                                    enum phase_name name);

#endif
