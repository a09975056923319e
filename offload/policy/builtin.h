/* The built-in policies. Each uses the public interface only. */
#ifndef POLICY_BUILTIN_H
#define POLICY_BUILTIN_H

#include "sluice/policy.h"

#pragma GCC visibility push(hidden)
extern const sluice_policy policy_chain, policy_round_robin, policy_critical_path, policy_host_wait,
    policy_serial, policy_chaos;
#pragma GCC visibility pop

#endif
