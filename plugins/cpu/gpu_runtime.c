/* The entry points of LLVM's GPU runtime that flang calls in an x86-64 image too.
 *
 * Such a kernel is the body of one team (see sluice_kernel.is_one_team), and its loops hand their
 * bodies to the runtime. A team's initial thread alone enters the kernel, in every execution mode.
 */
#include "imports.h"
#include "region.h"
#include "share.h"

static int32_t device___kmpc_target_init(const void *kernel_environment, void *launch_environment) {
  (void)kernel_environment, (void)launch_environment;
  enum { RUN_USER_CODE = -1 };
  return RUN_USER_CODE;
}

static void device___kmpc_target_deinit(void) {}

/* __kmpc_parallel_60 adds only a last parameter, which makes num_threads strict. */
static void device___kmpc_parallel_51(KMP_CALLER, int32_t condition, int32_t threads,
                                      int32_t proc_bind, kmp_microtask body, void *wrapper,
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

/* The iterations of one of `takers`, when they deal out `range` in chunks, or in blocks for 0. */
typedef struct dealing {
  uint64_t next, end, chunk, stride;
} dealing;

static dealing deal(cpu_share range, uint64_t chunk, uint64_t taker, uint64_t takers) {
  uint64_t end = range.first + range.count;
  if (takers == 1)
    return (dealing){range.first, end, range.count, range.count};
  if (chunk && chunk < range.count)
    return (dealing){range.first + taker * chunk, end, chunk, takers * chunk};
  if (chunk)
    return (dealing){taker ? end : range.first, end, range.count, range.count};
  cpu_share block = share_of(range.count, taker, takers);
  return (dealing){range.first + block.first, range.first + block.first + block.count, block.count,
                   block.count};
}

static bool next_share(dealing *d, cpu_share *share) {
  if (d->next >= d->end)
    return false;
  *share = (cpu_share){d->next, d->end - d->next < d->chunk ? d->end - d->next : d->chunk};
  d->next += d->stride;
  return true;
}

/* A body that takes a 32-bit counter reads the low half of the register. */
typedef void (*loop_body)(uint64_t iteration, void *captured);

typedef struct loop {
  loop_body body;
  void *captured;
  uint64_t trips, team_chunk, thread_chunk;
  bool among_teams, among_threads;
} loop;

static void run_loop(loop l) {
  const cpu_context *context = this_thread.context;
  int thread = 0, threads = 1;
  if (l.among_threads) {
    /* The compiler has just called omp_get_num_threads, which was not the program's question. */
    this_thread.habits.shape_queries--;
    this_thread.habits.loops++;
    if (context->in_libomp) {
      thread = libomp.omp_get_thread_num();
      threads = libomp.omp_get_num_threads();
    }
  }
  dealing teams = deal((cpu_share){0, l.trips}, l.team_chunk, l.among_teams ? context->team : 0,
                       l.among_teams ? context->teams : 1);
  for (cpu_share of_team; next_share(&teams, &of_team);) {
    dealing team = deal(of_team, l.thread_chunk, thread, threads);
    for (cpu_share mine; next_share(&team, &mine);)
      for (uint64_t i = mine.first; i < mine.first + mine.count; i++)
        l.body(i, l.captured);
  }
}

#define LOOP_ENTRY_POINTS(suffix, count, step)                                                     \
  static void device___kmpc_distribute_static_loop_##suffix(                                       \
      const kmp_location *at, loop_body body, void *captured, count trips, count team_chunk) {     \
    (void)at;                                                                                      \
    run_loop((loop){body, captured, trips, team_chunk, 0, true, false});                           \
  }                                                                                                \
                                                                                                   \
  static void device___kmpc_for_static_loop_##suffix(const kmp_location *at, loop_body body,       \
                                                     void *captured, count trips, count threads,   \
                                                     count thread_chunk) {                         \
    (void)at, (void)threads;                                                                       \
    run_loop((loop){body, captured, trips, 0, thread_chunk, false, true});                         \
  }                                                                                                \
                                                                                                   \
  static void device___kmpc_distribute_for_static_loop_##suffix(                                   \
      const kmp_location *at, loop_body body, void *captured, count trips, count threads,          \
      count team_chunk, count thread_chunk) {                                                      \
    (void)at, (void)threads;                                                                       \
    run_loop((loop){body, captured, trips, team_chunk, thread_chunk, true, true});                 \
  }

KMP_LOOP_TYPES(LOOP_ENTRY_POINTS)

#define LOOP_IMPORTS(suffix, count, step)                                                          \
  REPLACE(__kmpc_distribute_static_loop_##suffix), REPLACE(__kmpc_for_static_loop_##suffix),       \
      REPLACE(__kmpc_distribute_for_static_loop_##suffix),

const cpu_import gpu_runtime_imports[] = {
    REPLACE(__kmpc_target_init),
    REPLACE(__kmpc_target_deinit),
    REPLACE(__kmpc_parallel_51),
    {"__kmpc_parallel_60", (void *)device___kmpc_parallel_51, false},
    KMP_LOOP_TYPES(LOOP_IMPORTS){0},
};
