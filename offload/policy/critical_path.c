/* List scheduling on measured kernel times: gathers a batch of tasks, issues the one with the
 * longest path ahead of it first, and gives each the stream where it can start soonest. The longest
 * path gets the stream with the highest priority. */
#include "policy/builtin.h"

enum {
  URGENT = 0,
  GATHER_NS = 500000,
  EDGE_NS = 2000, /* about what leaving a predecessor's stream costs */
};

static int64_t priority(const sluice_task *task) {
  return (int64_t)task->remaining_ns;
}

/* Where the start would be about the same, the urgent stream is for critical kernels only. */
static uint64_t cost(const sluice_choice *choice, unsigned stream) {
  bool leaves_chain = choice->chained >= 0 && stream != (unsigned)choice->chained;
  bool misplaced = choice->role == SLUICE_KERNELS && choice->critical != (stream == URGENT);
  return choice->delay_ns(choice, stream) + (leaves_chain ? EDGE_NS : 0) + misplaced;
}

static unsigned choose_stream(const sluice_choice *choice) {
  unsigned best = choice->chained >= 0 ? (unsigned)choice->chained : choice->home;
  uint64_t least = cost(choice, best);
  for (unsigned stream = 0; least && stream < choice->stream_count; stream++) {
    uint64_t here = cost(choice, stream);
    if (here < least) {
      least = here;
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
                                            .urgent_stream = true,
                                            .measures = true};
