/* Every edge waits on the host, as in LLVM's runtime. It shows what device edges gain. */
#include "policy/builtin.h"

const sluice_policy policy_host_wait = {
    .abi = SLUICE_POLICY_ABI, .name = "host-wait", .host_edges = true};
