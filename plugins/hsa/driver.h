/* The HSA runtime's functions that the plugin uses, as hsa.NAME, and how it reports failure.
 *
 * A fault on the device completes no signal. The runtime reports it on a thread of its own, and a
 * memory fault stops every queue of the process. So the first fault is kept here, for all devices,
 * and after it the plugin neither submits nor frees anything. */
#ifndef HSA_DRIVER_H
#define HSA_DRIVER_H

#include "common/host.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

/* Each has the same type in ROCm 5.2 and 6. */
#define HSA_FUNCTIONS(X)                                                                           \
  X(init)                                                                                          \
  X(status_string)                                                                                 \
  X(system_get_info)                                                                               \
  X(iterate_agents)                                                                                \
  X(agent_get_info)                                                                                \
  X(agent_iterate_isas)                                                                            \
  X(isa_get_info_alt)                                                                              \
  X(signal_create)                                                                                 \
  X(signal_destroy)                                                                                \
  X(signal_load_scacquire)                                                                         \
  X(signal_silent_store_relaxed)                                                                   \
  X(signal_store_screlease)                                                                        \
  X(signal_wait_scacquire)                                                                         \
  X(queue_create)                                                                                  \
  X(queue_destroy)                                                                                 \
  X(queue_add_write_index_relaxed)                                                                 \
  X(queue_load_read_index_scacquire)                                                               \
  X(code_object_reader_create_from_memory)                                                         \
  X(code_object_reader_destroy)                                                                    \
  X(executable_create_alt)                                                                         \
  X(executable_destroy)                                                                            \
  X(executable_load_agent_code_object)                                                             \
  X(executable_freeze)                                                                             \
  X(executable_get_symbol_by_name)                                                                 \
  X(executable_symbol_get_info)                                                                    \
  X(amd_agent_iterate_memory_pools)                                                                \
  X(amd_agent_memory_pool_get_info)                                                                \
  X(amd_agents_allow_access)                                                                       \
  X(amd_memory_pool_get_info)                                                                      \
  X(amd_memory_pool_allocate)                                                                      \
  X(amd_memory_pool_free)                                                                          \
  X(amd_memory_lock)                                                                               \
  X(amd_memory_unlock)                                                                             \
  X(amd_memory_async_copy)                                                                         \
  X(amd_profiling_async_copy_enable)                                                               \
  X(amd_profiling_set_profiler_enabled)                                                            \
  X(amd_profiling_get_async_copy_time)                                                             \
  X(amd_profiling_get_dispatch_time)                                                               \
  X(amd_register_system_event_handler)

#define HSA_MEMBER(name) __typeof__(hsa_##name) *(name);
typedef struct hsa_driver {
  HSA_FUNCTIONS(HSA_MEMBER)
  uint64_t ticks_per_millisecond; /* the unit of a wait's timeout */
  /* Null, or why the runtime must not be called any more: a fault, or a fork. */
  _Atomic(const char *) broken;
} hsa_driver;
extern hsa_driver hsa;

/* Loads and initialises the runtime. It counts references and ours is never given up, so it
 * lasts until its exit handlers run. See SLUICE_HSA_LIBRARY. */
sluice_status driver_open(void);

/* Keeps the first fault. `cause` completes "work failed on the GPU: ". Any thread may call it. */
void driver_note_fault(const char *cause);
const char *driver_explain(hsa_status_t result);

static inline bool driver_is_usable(void) {
  return !atomic_load_explicit(&hsa.broken, memory_order_acquire);
}

static inline sluice_status driver_state(void) {
  return driver_is_usable() ? SLUICE_OK : PLUGIN_FAIL(SLUICE_FAILED, "%s", hsa.broken);
}

/* `action` completes "cannot ...". */
static inline sluice_status driver_check(hsa_status_t result, const char *action) {
  if (__builtin_expect(result == HSA_STATUS_SUCCESS, 1))
    return SLUICE_OK;
  return PLUGIN_FAIL(result == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? SLUICE_NO_MEMORY : SLUICE_FAILED,
                     "HSA cannot %s: %s", action, driver_explain(result));
}

#define HSA_TRY(call, action) SLUICE_TRY(driver_check((call), (action)))

#endif
