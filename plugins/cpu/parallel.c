/* The parallel construct: a plain call for one thread, libomp for several. */
#include "crew.h"
#include "imports.h"
#include "region.h"
#include "support/clock.h"

#include <string.h>

typedef struct fork_plan {
  const kmp_ident *at;
  const cpu_region *region;
  cpu_context *context;
  int threads;
  int64_t work_ns;
} fork_plan;

void region_call_as(const cpu_region *region, int32_t *global_thread, int32_t *thread) {
  void *words[region->word_count + CALL_REGISTER_WORDS];
  memcpy(words, region->words, region->word_count * sizeof *words);
  words[0] = global_thread;
  words[1] = thread;
  call_with_words(region->function, region->word_count, words);
}

static void thread_main(int32_t *global_thread, int32_t *thread, fork_plan *plan) {
  /* It stays set, for the tasks that run in the closing barrier. A worker enters no image again
   * without getting another. */
  this_thread.context = plan->context;
  bool primary = *thread == 0, had_ended = this_thread.context_has_ended;
  this_thread.context_has_ended = false;
  int64_t start = primary ? now_ns() : 0;
  region_call_as(plan->region, global_thread, thread);
  this_thread.context_has_ended = had_ended || !primary;
  if (primary)
    plan->work_ns = (now_ns() - start) * libomp.omp_get_num_threads();
}

static void fork_in_libomp(void *argument) {
  fork_plan *plan = argument;
  if (plan->threads)
    libomp.__kmpc_push_num_threads(plan->at, libomp.__kmpc_global_thread_num(plan->at),
                                   plan->threads);
  libomp.__kmpc_fork_call(plan->at, 1, (outlined_function)thread_main, plan);
}

static inline int choose_thread_count(cpu_context *context) {
  int asked = context->pushed_threads > 0 ? context->pushed_threads : context->set_threads;
  context->pushed_threads = 0;
  if (asked <= 0) {
    const cpu_run *run = context->run;
    if (run->keeps_shape)
      asked = cpu_default_threads;
    else
      asked = run->width == 1 ? 1 : at_most(run->width, 1 + crew_spare_processors());
  }
  return at_most(asked, context->thread_cap);
}

static void fork_outermost(const kmp_ident *at, const cpu_region *region, int threads) {
  cpu_context *outer = this_thread.context, inner = *outer;
  inner.in_libomp = inner.shared = true;
  fork_plan plan = {at, region, &inner, threads, 0};
  int64_t start = now_ns();
  if (outer->in_libomp)
    fork_in_libomp(&plan);
  else
    libomp_run_initial_task(fork_in_libomp, &plan);
  this_thread.context = outer;
  outer->run->used_libomp = true;
  outer->run->saved_ns += plan.work_ns - (now_ns() - start);
}

static inline void run_parallel(const kmp_ident *at, const cpu_region *region) {
  cpu_context *context = this_thread.context;
  if (context->shared) {
    fork_in_libomp(&(fork_plan){.at = at, .region = region, .context = context});
    return;
  }
  int threads = choose_thread_count(context);
  if (threads > 1 || context->in_libomp) {
    fork_outermost(at, region, threads);
    return;
  }
  int set_threads = context->set_threads;
  context->solo_levels++;
  region_set_solo(region);
  region_call(region);
  context->solo_levels--;
  context->set_threads = set_threads;
}

void region_run_parallel(const kmp_ident *at, const cpu_region *region) {
  run_parallel(at, region);
}

static void device___kmpc_fork_call(const kmp_ident *at, int32_t count, outlined_function body,
                                    ...) {
  OUTLINED_REGION(region, body, count);
  run_parallel(at, &region);
}

void region_push_threads(KMP_CALLER, int32_t threads) {
  if (this_thread.context->shared)
    libomp.__kmpc_push_num_threads(KMP_PASS, threads);
  else
    this_thread.context->pushed_threads = threads;
}

static void device___kmpc_push_proc_bind(KMP_CALLER, int32_t policy) {
  if (this_thread.context->in_libomp)
    libomp.__kmpc_push_proc_bind(KMP_PASS, policy);
}

static void device___kmpc_serialized_parallel(KMP_CALLER) {
  cpu_context *context = this_thread.context;
  if (!context->shared)
    context->pushed_threads = 0;
  if (context->in_libomp)
    libomp.__kmpc_serialized_parallel(KMP_PASS);
  else
    context->solo_levels++;
}

static void device___kmpc_end_serialized_parallel(KMP_CALLER) {
  if (this_thread.context->in_libomp)
    libomp.__kmpc_end_serialized_parallel(KMP_PASS);
  else
    this_thread.context->solo_levels--;
}

static int32_t device___kmpc_global_thread_num(const kmp_ident *at) {
  return this_thread.context->in_libomp ? libomp.__kmpc_global_thread_num(at) : 0;
}

static void device_omp_set_num_threads(int threads) {
  if (this_thread.context->shared)
    libomp.omp_set_num_threads(threads);
  else
    this_thread.context->set_threads = at_least(threads, 1);
}

const cpu_import parallel_imports[] = {
    REPLACE(__kmpc_fork_call),
    {"__kmpc_push_num_threads", (void *)region_push_threads, false},
    /* Its further parameters only word the error for a shortfall. */
    {"__kmpc_push_num_threads_strict", (void *)region_push_threads, false},
    REPLACE(__kmpc_push_proc_bind),
    REPLACE(__kmpc_serialized_parallel),
    REPLACE(__kmpc_end_serialized_parallel),
    REPLACE(__kmpc_global_thread_num),
    REPLACE(omp_set_num_threads),
    {0},
};
