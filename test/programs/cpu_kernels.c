/* The OpenMP constructs inside kernels on the CPU device, which runs a kernel on different threads
 * and with different teams as it learns what the kernel costs.
 *
 * With BLOCKING the kernels are not deferred. With WITH_TASKS the image needs libomp throughout. */
#include "child.h"
#include "contexts.h"

#include <limits.h>
#include <sched.h>
#include <stdint.h>

#ifdef BLOCKING
#define WHEN
#else
#define WHEN nowait
#endif
#define FINISH _Pragma("omp taskwait")

enum { N = 203, SUM_BELOW_N = N * (N - 1) / 2, SHORT_ROUNDS = 24, PATIENCE_SECONDS = 10 };

static void at_every_pace_and_place(void (*body)(int delay)) {
  at_every_pace(body);
  for (int round = 0; round < SHORT_ROUNDS; round++)
    body(SHORT);
  in_every_context(body);
}

#define KERNEL_CASE(name) REPEATED_CASE(name, at_every_pace_and_place)

#pragma omp begin declare target
/* One iteration's part of a kernel's delay. */
static void visit(int *counter, int delay) {
  for (int i = 0; i < delay / N; i++)
    __asm__ volatile("nop; nop; nop; nop");
#pragma omp atomic
  ++*counter;
}
#pragma omp end declare target

static int count_equal(const int *values, int count, int wanted) {
  int equal = 0;
  for (int i = 0; i < count; i++)
    equal += values[i] == wanted;
  return equal;
}

#define EACH_ONCE(type, first, end, step, ...)                                                     \
  do {                                                                                             \
    int visits[N] = {0};                                                                           \
    type last = 0;                                                                                 \
    _Pragma(#__VA_ARGS__) for (type i = first; i != (end); i += (step)) {                          \
      visit(&visits[(step) > 0 ? i - (first) : (first) - i], delay);                               \
      last = i;                                                                                    \
    }                                                                                              \
    FINISH                                                                                         \
    CHECK_EQ(count_equal(visits, N, 1), N);                                                        \
    CHECK_EQ(last, (end) - (step));                                                                \
  } while (0)

#define OVER(type, first, end, step, ...)                                                          \
  EACH_ONCE(type, first, end, step, omp target __VA_ARGS__ map(visits, last) lastprivate(last) WHEN)
#define LOOP(...) OVER(int, 0, N, 1, __VA_ARGS__)

KERNEL_CASE(distributed_loops_run_each_iteration_once) {
  LOOP(teams distribute parallel for);
  LOOP(teams distribute);
  LOOP(teams distribute num_teams(7));
  LOOP(teams distribute num_teams(300));
  LOOP(teams distribute num_teams(3) dist_schedule(static, 10));
  LOOP(teams distribute num_teams(3) dist_schedule(static, INT_MAX));
  LOOP(teams distribute parallel for num_teams(5) dist_schedule(static, 64));
  LOOP(teams distribute parallel for dist_schedule(static, 9) schedule(static, 2));
  LOOP(teams distribute parallel for schedule(dynamic, 3));
  LOOP(teams distribute parallel for num_teams(1) thread_limit(2) schedule(guided));
}

KERNEL_CASE(loops_of_every_counter_type_run_each_iteration_once) {
  OVER(int, N, 0, -1, teams distribute parallel for num_teams(3));
  OVER(unsigned, UINT_MAX - N, UINT_MAX, 1, teams distribute parallel for schedule(dynamic));
  OVER(int64_t, -100, N - 100, 1, teams distribute parallel for schedule(guided));
  OVER(uint64_t, UINT64_MAX - N, UINT64_MAX, 1, teams distribute parallel for schedule(runtime));
}

KERNEL_CASE(worksharing_loops_run_each_iteration_once) {
  LOOP(parallel for);
  LOOP(parallel for schedule(static, 4));
  LOOP(parallel for schedule(monotonic : dynamic));
  LOOP(parallel for num_threads(3) schedule(monotonic : dynamic, 5));
  LOOP(parallel for if (parallel : delay == SHORT) proc_bind(close));
}

KERNEL_CASE(a_loop_inside_a_dynamic_loop_leaves_it_intact) {
  int visits[N] = {0};
#pragma omp target parallel for schedule(dynamic) map(visits) WHEN
  for (int i = 0; i < N; i++)
#pragma omp parallel for schedule(dynamic)
    for (int j = 0; j < i % 3; j++)
      visit(&visits[i], delay);
  FINISH
  for (int i = 0; i < N; i++)
    CHECK_EQ(visits[i], i % 3);
}

KERNEL_CASE(reductions_count_every_iteration) {
  int visits = 0, combined = 0, of_teams = 0, nested = 0, of_threads = 0, histogram[3] = {0};
#pragma omp target teams distribute parallel for reduction(+ : combined, histogram) map(visits) WHEN
  for (int i = 0; i < N; i++) {
    visit(&visits, delay);
    combined += i;
    histogram[i % 3]++;
  }
  FINISH
#pragma omp target teams distribute num_teams(50) reduction(+ : of_teams) map(visits) WHEN
  for (int i = 0; i < N; i++) {
    visit(&visits, delay);
    of_teams += i;
  }
#pragma omp target teams distribute reduction(+ : nested) WHEN
  for (int i = 0; i < 4; i++)
#pragma omp parallel for reduction(+ : nested)
    for (int j = 0; j < N; j++)
      nested += j;
#pragma omp target parallel map(of_threads) WHEN
#pragma omp for reduction(+ : of_threads)
  for (int i = 0; i < N; i++)
    of_threads += i;
  FINISH
  CHECK_EQ(visits, 2 * N);
  CHECK_EQ(combined, SUM_BELOW_N);
  CHECK_EQ(histogram[2], N / 3);
  CHECK_EQ(of_teams, SUM_BELOW_N);
  CHECK_EQ(nested, 4 * SUM_BELOW_N);
  CHECK_EQ(of_threads, SUM_BELOW_N);
}

KERNEL_CASE(constructs_for_one_thread_run_once) {
  int once[5] = {0}, never = 0, wrong_copies = 0;
  unsigned in_order = 0;
#pragma omp target parallel map(once, never, wrong_copies, in_order) WHEN
  {
    int copied = 0;
#pragma omp single copyprivate(copied)
    {
      visit(&once[0], delay);
      copied = 5;
    }
    if (copied != 5)
      visit(&wrong_copies, delay);
#pragma omp masked
    visit(&once[1], delay);
#pragma omp masked filter(INT_MAX)
    visit(&never, delay);
#pragma omp barrier
#pragma omp sections
    {
      visit(&once[2], delay);
#pragma omp section
      visit(&once[3], delay);
#pragma omp section
      visit(&once[4], delay);
    }
#pragma omp for ordered
    for (unsigned key = 1; key <= 6; key++)
#pragma omp ordered
      slow_step(&in_order, key, delay / 6);
  }
  FINISH
  CHECK_EQ(count_equal(once, 5, 1), 5);
  CHECK_EQ(never + wrong_copies, 0);
  CHECK_EQ(in_order, after_steps(6));
}

KERNEL_CASE(critical_sections_and_locks_exclude) {
  unsigned in_critical = 0, in_lock = 0, expected = 0;
#pragma omp target teams distribute parallel for map(in_critical) WHEN
  for (int i = 0; i < N; i++)
#pragma omp critical
    slow_step(&in_critical, 1, delay / N);
#pragma omp target map(in_lock) WHEN
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
      omp_set_lock(&lock);
      slow_step(&in_lock, 1, delay / N);
      omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
  }
  for (int i = 0; i < N; i++)
    expected = step(expected, 1);
  FINISH
  CHECK_EQ(in_critical, expected);
  CHECK_EQ(in_lock, expected);
}

KERNEL_CASE(private_variables_come_from_an_allocator) {
  int sum = 0, term = 3;
#pragma omp target teams distribute parallel for reduction(+ : sum) firstprivate(term)             \
    uses_allocators(omp_default_mem_alloc) allocate(omp_default_mem_alloc : term) WHEN
  for (int i = 0; i < N; i++)
    sum += term;
  FINISH
  CHECK_EQ(sum, 3 * N);
}

KERNEL_CASE(a_kernel_starts_as_an_initial_thread) {
  int seen[8];
#pragma omp target map(from : seen) WHEN
  {
    linger(delay);
    seen[0] = omp_get_level() + omp_get_active_level() + omp_in_parallel();
    seen[1] = omp_get_thread_num() + omp_get_team_num() + omp_get_ancestor_thread_num(0);
    seen[2] = omp_get_num_threads() * omp_get_num_teams() * omp_get_team_size(0) - 1;
    seen[3] = omp_get_team_size(1) + 1;
#pragma omp parallel if (0)
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads(3)
#pragma omp masked filter(2)
    {
      seen[4] = omp_get_level() - 3;
      seen[5] = omp_get_active_level() - 1;
      seen[6] = omp_get_team_size(2) + omp_get_team_size(3) - 4;
      seen[7] = omp_get_ancestor_thread_num(3) - 2;
    }
  }
  FINISH
  for (int i = 0; i < 8; i++)
    CHECK_EQ(seen[i], 0);
}

KERNEL_CASE(requested_teams_and_threads_are_granted) {
  int per_team[9] = {0}, per_thread[3] = {0}, limited = 0, set = 0;
#pragma omp target teams num_teams(9) thread_limit(1) map(per_team) WHEN
#pragma omp parallel
  visit(&per_team[omp_get_team_num()], omp_get_num_teams() == 9 ? delay : SHORT);
#pragma omp target parallel num_threads(3) map(per_thread) WHEN
  visit(&per_thread[omp_get_thread_num()], delay);
#pragma omp target thread_limit(2) map(limited) WHEN
#pragma omp parallel num_threads(5)
  visit(&limited, delay);
#pragma omp target map(set) WHEN
  {
    omp_set_num_threads(3);
#pragma omp parallel
    visit(&set, delay);
  }
  FINISH
  CHECK_EQ(count_equal(per_team, 9, 1), 9);
  CHECK_EQ(count_equal(per_thread, 3, 1), 3);
  CHECK_EQ(limited, 2);
  CHECK_EQ(set, 3);
}

PACED_CASE(a_kernel_that_can_tell_gets_the_same_threads_every_time) {
  int promised = 0, counted = 0, told = 0;
#pragma omp target map(promised) WHEN
  promised = omp_get_max_threads();
#pragma omp target parallel map(counted) WHEN
  visit(&counted, delay);
#pragma omp target parallel for map(told) WHEN
  for (int i = 0; i < 1; i++)
    told = omp_get_num_threads();
  FINISH
  CHECK_EQ(counted, promised);
  CHECK_EQ(told, promised);
}

PACED_CASE(a_loop_that_counts_its_teams_has_one_by_default) {
  int teams[2] = {0};
#pragma omp target teams distribute map(teams) WHEN
  for (int i = 0; i < 2; i++) {
    linger(delay);
    teams[i] = omp_get_num_teams();
  }
  FINISH
  CHECK_EQ(count_equal(teams, 2, 1), 2);
}

CASE(host_and_device_have_their_own_thread_counts) {
  int before = omp_get_max_threads(), on_device[2];
  for (int round = 0; round < 2; round++) {
    omp_set_num_threads(before + 1 + round);
#pragma omp target map(on_device) WHEN
    {
      on_device[round] = omp_get_max_threads();
      omp_set_num_threads(before + 5);
    }
    FINISH
    CHECK_EQ(omp_get_max_threads(), before + 1 + round);
  }
  omp_set_num_threads(before);
  CHECK_EQ(on_device[1], on_device[0]);
}

PACED_CASE(every_thread_knows_its_device) {
  int devices = omp_get_num_devices();
  for (int device = 0; device < devices; device++) {
    int right = 0;
#pragma omp target teams distribute parallel for device(device) map(right) WHEN
    for (int i = 0; i < N; i++)
      if (omp_get_device_num() == device && omp_get_num_devices() == devices)
        visit(&right, delay);
    FINISH
#pragma omp target parallel num_threads(3) device(device) map(right) WHEN
    if (omp_get_device_num() == device && omp_get_initial_device() == devices)
      visit(&right, delay);
    FINISH
    CHECK_EQ(right, N + 3);
  }
}

#pragma omp begin declare target
static int constructions, constructed_on = -1;

__attribute__((constructor)) static void construct(void) {
  constructions++;
  if (!omp_is_initial_device())
    constructed_on = omp_get_device_num();
}

static int usable_processors(void) {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 0;
}

/* Whether a second thread calls this while the first is still in it. */
static bool meets_another(int *arrivals) {
  time_t deadline = time(NULL) + PATIENCE_SECONDS;
  __atomic_fetch_add(arrivals, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(arrivals, __ATOMIC_RELAXED) < 2 && time(NULL) <= deadline)
    sched_yield();
  return __atomic_load_n(arrivals, __ATOMIC_RELAXED) >= 2;
}
#pragma omp end declare target

CASE(constructors_run_once_on_each_device) {
  for (int device = 0; device < omp_get_num_devices(); device++) {
    int count = 0, where = -1;
#pragma omp target device(device) map(from : count, where)
    {
      count = constructions;
      where = constructed_on;
    }
    CHECK_EQ(count, 1);
    CHECK_EQ(where, device);
  }
}

/* Returns how many of the two kernels had their first and last iterations overlap. */
static int run_two_loops(int delay, bool meet) {
  int visits = 0, arrivals[2] = {0}, met = 0;
#pragma omp target teams distribute parallel for map(visits, arrivals, met) WHEN
  for (int i = 0; i < N; i++) {
    visit(&visits, delay);
    if (meet && (i == 0 || i == N - 1) && meets_another(&arrivals[0]) && i == 0)
      met++;
  }
  FINISH
#pragma omp target parallel for map(visits, arrivals, met) WHEN
  for (int i = 0; i < N; i++) {
    visit(&visits, delay);
    if (meet && (i == 0 || i == N - 1) && meets_another(&arrivals[1]) && i == 0)
      met++;
  }
  FINISH
  return met;
}

CHILD(long_loops) {
  enum { VERY_SLOW = 400 * SLOW };
  CHECK_EQ(run_two_loops(SHORT, true), 2);
  for (int round = 0; round < 4 * SHORT_ROUNDS; round++)
    run_two_loops(SHORT, false);
  run_two_loops(VERY_SLOW, false);
  run_two_loops(VERY_SLOW, false);
  CHECK_EQ(run_two_loops(SHORT, true), 2);
}

/* The first iteration lasts until most of the others are done, so they must not queue behind it. */
CHILD(uneven_loop) {
  for (int round = 0; round < 2; round++) {
    int visits = 0, overtaken = 0;
#pragma omp target teams distribute parallel for schedule(dynamic) map(visits, overtaken) WHEN
    for (int i = 0; i < N; i++) {
      time_t deadline = time(NULL) + PATIENCE_SECONDS;
      while (round == 1 && i == 0 && !overtaken && time(NULL) <= deadline)
        overtaken = __atomic_load_n(&visits, __ATOMIC_RELAXED) > N * 3 / 4;
      visit(&visits, 20 * SLOW);
    }
    FINISH
    CHECK_EQ(overtaken, round);
  }
}

CASE(a_dynamic_schedule_evens_out_a_long_distributed_loop) {
  SKIP_UNLESS(usable_processors() > 1, "a child would get one processor");
  CHECK_CHILD("uneven_loop", "OMP_NUM_THREADS=2");
}

CASE(loops_use_several_threads_at_first_and_when_they_turn_long) {
  SKIP_UNLESS(usable_processors() > 1, "a child would get one processor");
  CHECK_CHILD("long_loops", "OMP_NUM_THREADS=2");
  CHECK_CHILD("long_loops", "OMP_NUM_THREADS=2", "OMP_PROC_BIND=true");
}

#ifndef BLOCKING
CHILD(placed_kernel) {
  int processors = 0, usable = 0, visits = 0;
#pragma omp target map(processors, usable, visits) nowait
  {
    processors = omp_get_num_procs();
#pragma omp parallel num_threads(2)
    visit(&visits, SHORT);
    usable = usable_processors();
  }
  FINISH
  CHECK_EQ(visits, 2);
  CHECK_EQ(usable, processors);
}

CASE(thread_binding_does_not_crowd_deferred_kernels_onto_the_first_processor) {
  SKIP_UNLESS(usable_processors() > 1, "a child would get one processor");
  CHECK_CHILD("placed_kernel", "OMP_PROC_BIND=true");
}
#endif

#ifdef WITH_TASKS
KERNEL_CASE(tasks_end_with_their_kernel) {
  int visits[N] = {0}, grouped = 0, outside_host_task = 0, device = omp_get_default_device();
#pragma omp target map(visits, grouped, outside_host_task) WHEN
  {
    outside_host_task = !omp_in_final() && !omp_get_dynamic();
    omp_set_dynamic(1);
#pragma omp taskloop reduction(+ : grouped)
    for (int i = 0; i < N; i++)
      grouped += i;
#pragma omp parallel num_threads(2)
#pragma omp masked
    for (int i = 0; i < N; i++)
#pragma omp task
      if (omp_get_device_num() == device)
        visit(&visits[i], delay);
  }
  FINISH
  CHECK_EQ(count_equal(visits, N, 1), N);
  CHECK_EQ(grouped, SUM_BELOW_N);
  CHECK(outside_host_task);
  CHECK(!omp_get_dynamic());
}

CASE(a_kernel_launched_by_a_final_task_is_not_final) {
#pragma omp task final(1)
  tasks_end_with_their_kernel_body(SHORT);
  FINISH
}
#endif
