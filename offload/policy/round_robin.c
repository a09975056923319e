/* Takes the streams in turn, whatever the graph. */
#include "policy/builtin.h"

static unsigned choose_stream(const sluice_choice *choice) {
  return choice->turn % choice->stream_count;
}

const sluice_policy policy_round_robin = {
    .abi = SLUICE_POLICY_ABI, .name = "round-robin", .choose_stream = choose_stream};
