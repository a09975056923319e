#include "kernel.h"

#include "crew.h"
#include "module.h"
#include "region.h"
#include "support/clock.h"

#include <limits.h>
#include <math.h>

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define UPDATE(field, value)                                                                       \
  do {                                                                                             \
    if (LOAD(field) != (value))                                                                    \
      atomic_store_explicit(&(field), value, memory_order_relaxed);                                \
  } while (0)

/* Reading the precise clock twice would show in a shorter run. */
#define TIMED_WORK_NS 2000.0F
/* So a kernel gets its second thread just where it stops being short. */
#define WORK_NS_PER_THREAD (SHORT_WORK_NS / 2)
/* Below this, a thread gains more from finding its last part still in its cache. */
#define BALANCED_WORK_NS 200000.0F
/* libomp's barriers can make a short kernel look this long, so it is tried alone now and then. */
#define DOUBTFUL_WORK_NS 500000.0F

enum {
  RUNS_BETWEEN_SOLO_TRIALS = 64,
  RUNS_TIMED_AFTER_TICK = 4,
  /* An estimate rises at once but falls only by this factor a run, so a kernel whose cost depends
   * on its data counts as long. */
  ESTIMATE_DECAY = 4,
};

/* Image code that runs outside any launch leaves everything to libomp. */
static cpu_context no_launch = {
    .teams = 1, .thread_cap = INT_MAX, .in_libomp = true, .shared = true};

_Thread_local cpu_thread this_thread = {.context = &no_launch};

void kernel_init(sluice_kernel *kernel, const sluice_module *module, void (*entry)(void),
                 bool is_one_team) {
  *kernel = (sluice_kernel){.entry = entry,
                            .module = module,
                            .is_one_team = is_one_team,
                            .ns_per_trip = INFINITY,
                            .libomp_runs = 1,
                            .asks_shape = module->asks_shape};
}

static void call_kernel(void *region) {
  region_call(region);
}

static int clause_value(uint32_t asked) {
  return asked > INT_MAX ? 0 : (int)asked;
}

static inline __attribute__((always_inline)) void execute(const cpu_launch *launch, cpu_run *run,
                                                          int width, bool balances) {
  const sluice_kernel *kernel = launch->kernel;
  int threads = clause_value(launch->threads);
  /* Without a loop, each thread may have a part of its own to play. */
  bool keeps_shape = LOAD(kernel->asks_shape) || !(launch->trip_count || LOAD(kernel->has_loop));
  *run = (cpu_run){.module = kernel->module,
                   .trip_count = launch->trip_count,
                   .width = width,
                   .balances = balances,
                   .keeps_shape = keeps_shape,
                   .threads_asked = threads > 1};
  cpu_context context = {.run = run,
                         .teams = 1,
                         .thread_cap = threads ? threads : INT_MAX,
                         .in_libomp = !kernel->module->runs_solo};
  cpu_region region = {kernel->entry, launch->word_count, launch->words};
  cpu_context *outer = this_thread.context;
  this_thread.context = &context;
  /* flang asks for one team where there is no teams construct. */
  if (kernel->is_one_team && launch->has_teams && launch->teams != 1) {
    context.pushed_teams = clause_value(launch->teams);
    context.pushed_thread_limit = threads;
    region_run_teams(&region, false);
  } else if (context.in_libomp) {
    libomp_run_initial_task(call_kernel, &region);
  } else {
    region_call(&region);
  }
  this_thread.context = outer;
}

static void learn_cost(const cpu_launch *launch, int64_t work_ns) {
  float old = LOAD(launch->kernel->ns_per_trip);
  float seen = (float)(work_ns > 1 ? work_ns : 1) / kernel_trips(launch->trip_count);
  if (seen < old / ESTIMATE_DECAY && old != INFINITY)
    seen = old / ESTIMATE_DECAY;
  if (seen > old * 1.25F || seen < old * 0.8F)
    atomic_store_explicit(&launch->kernel->ns_per_trip, seen, memory_order_relaxed);
}

static void learn_habits(sluice_kernel *kernel, const cpu_run *run, cpu_habits before, bool first) {
  bool asked = this_thread.habits.shape_queries != before.shape_queries;
  if (asked || first)
    UPDATE(kernel->asks_shape, asked);
  if (this_thread.habits.loops != before.loops)
    UPDATE(kernel->has_loop, true);
  unsigned runs = run->used_libomp || !run->module->runs_solo ? LOAD(kernel->libomp_runs) + 1 : 0;
  UPDATE(kernel->libomp_runs, runs);
}

static int choose_width(const sluice_kernel *kernel, float expected_ns) {
  if (expected_ns < DOUBTFUL_WORK_NS && LOAD(kernel->libomp_runs) % RUNS_BETWEEN_SOLO_TRIALS == 3)
    return 1;
  int most = at_most(cpu_default_threads, plugin_host->processors);
  float worth = expected_ns / WORK_NS_PER_THREAD;
  return worth >= (float)most ? most : at_least((int)worth, 1);
}

static __attribute__((noinline)) void run_timed(const cpu_launch *launch, float expected_ns) {
  sluice_kernel *kernel = launch->kernel;
  int to_time = at_least(LOAD(kernel->runs_to_time) - 1, 0);
  UPDATE(kernel->runs_to_time, to_time);
  bool is_long = expected_ns >= SHORT_WORK_NS;
  if (is_long)
    crew_begin_long_work();
  cpu_habits before = this_thread.habits;
  cpu_run run;
  int width = choose_width(kernel, expected_ns);
  bool balances = width > 1 && expected_ns >= BALANCED_WORK_NS && kernel->module->has_dynamic_loop;
  int64_t start = now_ns();
  execute(launch, &run, width, balances);
  int64_t work_ns = now_ns() - start + run.saved_ns;
  if (is_long)
    crew_end_long_work();
  learn_habits(kernel, &run, before, expected_ns == INFINITY);
  learn_cost(launch, work_ns);
}

/* The system's tick falls on a kernel in proportion to the time it takes. */
static __attribute__((noinline)) void notice_tick(const cpu_launch *launch, int64_t coarse_ns) {
  UPDATE(launch->kernel->runs_to_time, RUNS_TIMED_AFTER_TICK);
  struct timespec tick;
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  if (coarse_ns > nanoseconds(tick) * 3 / 2)
    learn_cost(launch, coarse_ns - nanoseconds(tick));
}

void kernel_run(const cpu_launch *launch) {
  const sluice_kernel *kernel = launch->kernel;
  float expected_ns = kernel_expected_ns(kernel, launch->trip_count);
  if (expected_ns >= TIMED_WORK_NS || LOAD(kernel->runs_to_time) || !kernel_is_solo(kernel)) {
    run_timed(launch, expected_ns);
    return;
  }
  cpu_run run;
  int64_t start = clock_ns(CLOCK_MONOTONIC_COARSE);
  execute(launch, &run, 1, false);
  int64_t coarse_ns = clock_ns(CLOCK_MONOTONIC_COARSE) - start;
  if (coarse_ns)
    notice_tick(launch, coarse_ns);
}
