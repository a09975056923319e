/* One operation at a time, the oldest ready one first. For debugging. */
#include "policy/builtin.h"

static unsigned choose_stream(const sluice_choice *choice) {
  (void)choice;
  return 0;
}

const sluice_policy policy_serial = {.abi = SLUICE_POLICY_ABI,
                                     .name = "serial",
                                     .choose_stream = choose_stream,
                                     .most_in_flight = 1};
