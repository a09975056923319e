/* Barriers, reductions, and the constructs that let one thread in. */
#include "forward.h"
#include "imports.h"

NOTHING_WHEN_SOLO(__kmpc_end_single)
NOTHING_WHEN_SOLO(__kmpc_end_master)
NOTHING_WHEN_SOLO(__kmpc_end_masked)

static void device___kmpc_barrier(KMP_CALLER) {
  const cpu_context *context = this_thread.context;
  if (context->shared)
    libomp.__kmpc_barrier(KMP_PASS);
  else if (context->in_libomp) /* a real barrier would wait for the launching thread's tasks too */
    libomp.__kmpc_omp_taskwait(KMP_PASS);
}

static int32_t device___kmpc_single(KMP_CALLER) {
  return this_thread.context->in_libomp ? libomp.__kmpc_single(KMP_PASS) : 1;
}

static int32_t device___kmpc_master(KMP_CALLER) {
  return this_thread.context->in_libomp ? libomp.__kmpc_master(KMP_PASS) : 1;
}

static int32_t device___kmpc_masked(KMP_CALLER, int32_t filter) {
  return this_thread.context->in_libomp ? libomp.__kmpc_masked(KMP_PASS, filter) : filter == 0;
}

static void device___kmpc_copyprivate(KMP_CALLER, size_t bytes, void *data, kmp_combiner copy,
                                      int32_t is_source) {
  if (this_thread.context->shared)
    libomp.__kmpc_copyprivate(KMP_PASS, bytes, data, copy, is_source);
}

/* Other teams and kernels may want the same section, so even a solo thread takes the real lock. */
static int32_t lock_owner(KMP_CALLER) {
  return this_thread.context->in_libomp ? thread : libomp.__kmpc_global_thread_num(at);
}

static void device___kmpc_critical(KMP_CALLER, void *name) {
  libomp.__kmpc_critical(at, lock_owner(KMP_PASS), name);
}

static void device___kmpc_critical_with_hint(KMP_CALLER, void *name, uint32_t hint) {
  libomp.__kmpc_critical_with_hint(at, lock_owner(KMP_PASS), name, hint);
}

static void device___kmpc_end_critical(KMP_CALLER, void *name) {
  libomp.__kmpc_end_critical(at, lock_owner(KMP_PASS), name);
}

/* A team's only thread combines its values with the originals itself, one team at a time. */
#define REDUCTION_ENTRY_POINTS(begin, end)                                                         \
  static int32_t device_##begin(KMP_CALLER, int32_t count, size_t bytes, void *data,               \
                                kmp_combiner combine, void *name) {                                \
    const cpu_context *context = this_thread.context;                                              \
    if (context->shared)                                                                           \
      return libomp.begin(KMP_PASS, count, bytes, data, combine, name);                            \
    if (context->reduction_lock)                                                                   \
      pthread_mutex_lock(context->reduction_lock);                                                 \
    return 1;                                                                                      \
  }                                                                                                \
                                                                                                   \
  static void device_##end(KMP_CALLER, void *name) {                                               \
    const cpu_context *context = this_thread.context;                                              \
    if (context->shared)                                                                           \
      libomp.end(KMP_PASS, name);                                                                  \
    else if (context->reduction_lock)                                                              \
      pthread_mutex_unlock(context->reduction_lock);                                               \
  }

REDUCTION_ENTRY_POINTS(__kmpc_reduce, __kmpc_end_reduce)
REDUCTION_ENTRY_POINTS(__kmpc_reduce_nowait, __kmpc_end_reduce_nowait)

const cpu_import sync_imports[] = {
    REPLACE(__kmpc_barrier),           REPLACE(__kmpc_single),
    REPLACE(__kmpc_end_single),        REPLACE(__kmpc_master),
    REPLACE(__kmpc_end_master),        REPLACE(__kmpc_masked),
    REPLACE(__kmpc_end_masked),        REPLACE(__kmpc_copyprivate),
    REPLACE(__kmpc_critical),          REPLACE(__kmpc_critical_with_hint),
    REPLACE(__kmpc_end_critical),      REPLACE(__kmpc_reduce),
    REPLACE(__kmpc_end_reduce),        REPLACE(__kmpc_reduce_nowait),
    REPLACE(__kmpc_end_reduce_nowait), {0},
};
