/* The entry points of LLVM's GPU runtime that flang calls in an x86-64 image too.
 *
 * Such a kernel is the body of one team (see sluice_kernel.is_one_team), and its loops hand their
 * bodies to the runtime. A team's initial thread alone enters the kernel, in every execution mode.
 */
#include "imports.h"
#include "module.h"
#include "region.h"
#include "share.h"

static int32_t device___kmpc_target_init(const void *kernel_environment, void *launch_environment) {
  (void)kernel_environment, (void)launch_environment;
  enum { RUN_USER_CODE = -1 };
  return RUN_USER_CODE;
}

static void device___kmpc_target_deinit(void) {}

static void device___kmpc_parallel_51(KMP_CALLER, int32_t condition, int32_t threads,
                                      int32_t proc_bind, outlined_function body, void *wrapper,
                                      void **arguments, int64_t count) {
  (void)proc_bind, (void)wrapper;
  void *words[count + CALL_REGISTER_WORDS];
  for (int64_t i = 0; i < count; i++)
    words[OUTLINED_THREAD_WORDS + i] = arguments[i];
  if (!condition)
    threads = 1;
  if (threads > 0)
    region_push_threads(KMP_PASS, threads);
  region_run_parallel(at, &(cpu_region){body, OUTLINED_THREAD_WORDS + (size_t)count, words});
}

/* It adds only a last parameter, which makes num_threads strict. */
#define device___kmpc_parallel_60 device___kmpc_parallel_51

/* A body that takes a 32-bit counter reads the low half of the register. */
typedef void (*loop_body)(uint64_t iteration, void *captured);

static void run_iterations(loop_body body, void *captured, cpu_share range) {
  for (uint64_t i = range.first; i < range.first + range.count; i++)
    body(i, captured);
}

static cpu_share team_share(uint64_t trips) {
  const cpu_context *context = this_thread.context;
  return context->teams == 1 ? (cpu_share){0, trips}
                             : share_of(trips, context->team, context->teams);
}

static void share_among_threads(loop_body body, void *captured, cpu_share range) {
  /* The compiler has just called omp_get_num_threads, which was not the program's question. */
  this_thread.habits.shape_queries--;
  this_thread.habits.loops++;
  const cpu_context *context = this_thread.context;
  if (!context->in_libomp) {
    run_iterations(body, captured, range);
  } else if (context->run && context->run->module->has_ordered) {
    /* Nothing says which loops are ordered, and one thread keeps the order of any. */
    this_thread.has_loop_to_itself = true;
    if (libomp.omp_get_thread_num() == 0)
      run_iterations(body, captured, range);
    this_thread.has_loop_to_itself = false;
  } else {
    cpu_share mine =
        share_of(range.count, libomp.omp_get_thread_num(), libomp.omp_get_num_threads());
    run_iterations(body, captured, (cpu_share){range.first + mine.first, mine.count});
  }
}

/* Further parameters hold chunk sizes, which flang leaves at 0. */
#define LOOP_ENTRY_POINTS(suffix, count, step)                                                     \
  static void device___kmpc_distribute_static_loop_##suffix(const kmp_ident *at, loop_body body,   \
                                                            void *captured, count trips) {         \
    (void)at;                                                                                      \
    run_iterations(body, captured, team_share(trips));                                             \
  }                                                                                                \
                                                                                                   \
  static void device___kmpc_for_static_loop_##suffix(const kmp_ident *at, loop_body body,          \
                                                     void *captured, count trips) {                \
    (void)at;                                                                                      \
    share_among_threads(body, captured, (cpu_share){0, trips});                                    \
  }                                                                                                \
                                                                                                   \
  static void device___kmpc_distribute_for_static_loop_##suffix(                                   \
      const kmp_ident *at, loop_body body, void *captured, count trips) {                          \
    (void)at;                                                                                      \
    share_among_threads(body, captured, team_share(trips));                                        \
  }

KMP_LOOP_TYPES(LOOP_ENTRY_POINTS)

const cpu_import gpu_runtime_imports[] = {
#define GPU_RUNTIME(symbol) REPLACE(symbol),
#include "abi/gpu_runtime.def"
    {0},
};
