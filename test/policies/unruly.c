/* A policy that answers and asks out of every range. */
#include <sluice/policy.h>

#ifndef CLAIMED_ABI
#define CLAIMED_ABI SLUICE_POLICY_ABI
#endif

static unsigned choose_stream(const sluice_choice *choice) {
  unsigned wild = (unsigned)(choice->turn * 2654435761U) | 1U << 31;
  return wild + (unsigned)(choice->backlog(choice, wild) + choice->delay_ns(choice, wild));
}

static int64_t priority(const sluice_task *task) {
  return task->number % 2 ? INT64_MIN : INT64_MAX;
}

const sluice_policy sluice_policy_table = {.abi = CLAIMED_ABI,
                                           .choose_stream = choose_stream,
                                           .priority = priority,
                                           .gather_ns = UINT64_MAX,
                                           .most_in_flight = 3,
                                           .host_edges = true,
                                           .measures = true};
