/* Follows a predecessor, for an edge within a stream is free, and spreads independent work. */
#include "policy/builtin.h"

static unsigned choose_stream(const sluice_choice *choice) {
  if (choice->chained >= 0)
    return choice->chained;
  unsigned best = choice->home;
  uint64_t least = choice->backlog(choice, best);
  for (unsigned stream = 0; least && stream < choice->stream_count; stream++) {
    uint64_t backlog = choice->backlog(choice, stream);
    if (backlog < least) {
      least = backlog;
      best = stream;
    }
  }
  return best;
}

const sluice_policy policy_chain = {
    .abi = SLUICE_POLICY_ABI, .name = "chain", .choose_stream = choose_stream};
