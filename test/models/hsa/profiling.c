/* Time stamps. Work leaves them in its completion signal only if profiling was on when it was
 * queued, and they last until the signal is used again. */
#include "state.h"

bool copies_are_profiled;

hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable) {
  REFUSABLE_CALL();
  copies_are_profiled = enable;
  return HSA_STATUS_SUCCESS;
}

static const model_signal *stamped(hsa_signal_t signal, enum stamper expected, const char *call) {
  const model_signal *found = handle_check(signal.handle, HANDLE_SIGNAL, call);
  MODEL_REQUIRE(found->stamper == expected, "%s: no profiled work of that kind had the signal",
                call);
  MODEL_REQUIRE(!found->producers && !found->value, "%s: the work has not completed", call);
  return found;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *time) {
  REFUSABLE_CALL();
  const model_signal *found = stamped(signal, STAMPED_BY_COPY, __func__);
  *time = (hsa_amd_profiling_async_copy_time_t){found->started, found->ended};
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
  REFUSABLE_CALL();
  gpu_check(agent, __func__);
  const model_signal *found = stamped(signal, STAMPED_BY_KERNEL, __func__);
  *time = (hsa_amd_profiling_dispatch_time_t){found->started, found->ended};
  return HSA_STATUS_SUCCESS;
}
