/* List scheduling on measured kernel times: gathers a batch of tasks, issues the one with the
 * longest path ahead of it first, and gives each the stream where it can start soonest. */
#include "policy/builtin.h"

enum {
  GATHER_NS = 500000,
  EDGE_NS = 2000, /* about what leaving a predecessor's stream costs */
};

static int64_t priority(const sluice_task *task) {
  return (int64_t)task->remaining_ns;
}

static unsigned choose_stream(const sluice_choice *choice) {
  bool chained = choice->chained >= 0;
  unsigned best = chained ? (unsigned)choice->chained : choice->home;
  uint64_t least = choice->delay_ns(choice, best);
  for (unsigned stream = 0; least && stream < choice->stream_count; stream++) {
    uint64_t delay = choice->delay_ns(choice, stream) + (chained ? EDGE_NS : 0);
    if (delay < least) {
      least = delay;
      best = stream;
    }
  }
  return best;
}

const sluice_policy policy_critical_path = {.abi = SLUICE_POLICY_ABI,
                                            .name = "critical-path",
                                            .choose_stream = choose_stream,
                                            .priority = priority,
                                            .gather_ns = GATHER_NS,
                                            .measures = true};
