/* LLVM's libomp, behind the front. Only exported functions are used, never its private structures.
 */
#ifndef BASE_LLVM_H
#define BASE_LLVM_H

#include "abi/kmp.h"
#include "depgraph/depgraph.h"

/* F(member, symbol, result, parameters...) */
#define LLVM_FUNCTIONS(F)                                                                          \
  F(thread, __kmpc_global_thread_num, int32_t, const kmp_ident *)                                  \
  F(offload_policy, __kmpc_get_target_offload, int, void)                                          \
  F(default_device, omp_get_default_device, int, void)                                             \
  F(stack_bytes, kmp_get_stacksize_s, size_t, void)                                                \
  F(can_cancel, omp_get_cancellation, int, void)                                                   \
  F(level, omp_get_level, int, void)                                                               \
  F(thread_number, omp_get_thread_num, int, void)                                                  \
  F(team_size, omp_get_num_threads, int, void)                                                     \
  F(in_explicit_task, omp_in_explicit_task, int, void)                                             \
  /* A slot in the running task. Its address identifies that task. */                              \
  F(task_slot, __kmpc_omp_get_target_async_handle_ptr, void **, int32_t)                           \
  F(has_task_team, __kmpc_omp_has_task_team, bool, int32_t)                                        \
  F(task_alloc, __kmpc_omp_task_alloc, kmp_task *, const kmp_ident *, int32_t, int32_t, size_t,    \
    size_t, kmp_routine)                                                                           \
  F(task, __kmpc_omp_task, int32_t, const kmp_ident *, int32_t, kmp_task *)                        \
  F(task_with_deps, __kmpc_omp_task_with_deps, int32_t, const kmp_ident *, int32_t, kmp_task *,    \
    int32_t, depgraph_dependence *, int32_t, depgraph_dependence *)                                \
  F(taskloop, __kmpc_taskloop_5, void, const kmp_ident *, int32_t, kmp_task *, int, uint64_t *,    \
    uint64_t *, int64_t, int, int, uint64_t, int, void *)                                          \
  F(begin_undeferred, __kmpc_omp_task_begin_if0, void, const kmp_ident *, int32_t, kmp_task *)     \
  F(complete_undeferred, __kmpc_omp_task_complete_if0, void, const kmp_ident *, int32_t,           \
    kmp_task *)                                                                                    \
  F(completion_event, __kmpc_task_allow_completion_event, void *, const kmp_ident *, int32_t,      \
    kmp_task *)                                                                                    \
  F(fulfill_event, omp_fulfill_event, void, void *)                                                \
  F(complete_by_queue, __kmpc_proxy_task_completed_ooo, void, kmp_task *)                          \
  F(taskyield, __kmpc_omp_taskyield, int32_t, const kmp_ident *, int32_t, int)                     \
  F(taskwait, __kmpc_omp_taskwait, int32_t, const kmp_ident *, int32_t)                            \
  F(wait_deps, __kmpc_omp_wait_deps, void, const kmp_ident *, int32_t, int32_t,                    \
    depgraph_dependence *, int32_t, depgraph_dependence *)                                         \
  F(taskgroup, __kmpc_taskgroup, void, const kmp_ident *, int32_t)                                 \
  F(end_taskgroup, __kmpc_end_taskgroup, void, const kmp_ident *, int32_t)                         \
  F(reduction_init, __kmpc_taskred_init, void *, int32_t, int, void *)                             \
  F(reduce, __kmpc_reduce, int32_t, const kmp_ident *, int32_t, int32_t, size_t, void *, void *,   \
    void *)                                                                                        \
  F(reduce_nowait, __kmpc_reduce_nowait, int32_t, const kmp_ident *, int32_t, int32_t, size_t,     \
    void *, void *, void *)                                                                        \
  F(reduction_modifier_init, __kmpc_taskred_modifier_init, void *, const kmp_ident *, int32_t,     \
    int, int, void *)                                                                              \
  F(reduction_modifier_fini, __kmpc_task_reduction_modifier_fini, void, const kmp_ident *,         \
    int32_t, int)                                                                                  \
  F(reduction_data, __kmpc_task_reduction_get_th_data, void *, int32_t, void *, void *)            \
  F(barrier, __kmpc_barrier, void, const kmp_ident *, int32_t)                                     \
  F(cancel_barrier, __kmpc_cancel_barrier, int32_t, const kmp_ident *, int32_t)                    \
  F(copyprivate, __kmpc_copyprivate, void, const kmp_ident *, int32_t, size_t, void *, void *,     \
    int32_t)                                                                                       \
  F(copyprivate_light, __kmpc_copyprivate_light, void *, const kmp_ident *, int32_t, void *)       \
  F(fork_call, __kmpc_fork_call, void, void)                                                       \
  F(fork_teams, __kmpc_fork_teams, void, void)                                                     \
  F(serialized_parallel, __kmpc_serialized_parallel, void, const kmp_ident *, int32_t)             \
  F(end_serialized_parallel, __kmpc_end_serialized_parallel, void, const kmp_ident *, int32_t)     \
  F(set_thread_limit, __kmpc_set_thread_limit, void, const kmp_ident *, int32_t, int32_t)          \
  F(pause_all, omp_pause_resource_all, int, int)

extern struct llvm {
#define MEMBER(member, symbol, result, ...) result (*member)(__VA_ARGS__); /* NOLINT */
  LLVM_FUNCTIONS(MEMBER)
#undef MEMBER
  void (*connect_tool)(void *); /* null if it was built without OMPT */
} llvm;

/* Fills `llvm`, or ends the program. */
void llvm_bind(void);
const char *llvm_path(void);

/* For calls that are the runtime's own. */
extern const kmp_ident nowhere;

#endif
