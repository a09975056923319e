/* Each kind of wait covers the target tasks that it should, and no others. */
#include "contexts.h"
#include "pending_work.h"

enum { SERIAL_CODE = 0, LARGEST_TEAM = 5 };

/* Static, so that a task which a wait has missed does not write to a dead frame. */
static struct work works[LARGEST_TEAM];
static int shape, delay_now;
static volatile int never;

static void start_own_work(void) {
  start_work(&works[omp_get_thread_num()], shape, delay_now);
}

static void check_work_of_the_team(void) {
  for (int i = 0; i < omp_get_num_threads(); i++)
    CHECK(is_done(&works[i]));
}

/* Five threads are enough for libomp to reduce inside a barrier. */
static void in_every_shape(void (*round)(int threads), int shapes, int smallest_team) {
  static const int teams[] = {SERIAL_CODE, 1, 2, LARGEST_TEAM};
  for (int team = smallest_team; team < 4; team++)
    for (shape = 0; shape < shapes; shape++)
      for (int slow = 1; slow >= 0; slow--) {
        delay_now = slow ? SLOW : SHORT;
        snprintf(case_stage, sizeof case_stage, "(team of %d, shape %d, delay %d)", teams[team],
                 shape, delay_now);
        round(teams[team]);
        for (int i = 0; i < (teams[team] == SERIAL_CODE ? 1 : teams[team]); i++)
          finish_work(&works[i]);
      }
}

/* The body is run by every thread of a team, and in serial code. */
#define TEAM_CASE(name, shapes)                                                                    \
  static void name##_body(void);                                                                   \
  static void name##_round(int threads) {                                                          \
    run_in_team(name##_body, threads);                                                             \
  }                                                                                                \
  CASE(name) {                                                                                     \
    in_every_shape(name##_round, shapes, SERIAL_CODE);                                             \
  }                                                                                                \
  static void name##_body(void)

static void run_in_team(void (*body)(void), int threads) {
  if (threads == SERIAL_CODE) {
    body();
  } else {
#pragma omp parallel num_threads(threads)
    body();
  }
}

/* The body opens a region of `threads` threads, whose work must be done when the body returns. */
#define REGION_CASE(name)                                                                          \
  static void name##_round(int threads);                                                           \
  CASE(name) {                                                                                     \
    in_every_shape(name##_round, SHAPES, 1);                                                       \
  }                                                                                                \
  static void name##_round(int threads)

TEAM_CASE(taskwait_covers_children, ORPHANED) {
  start_own_work();
#pragma omp taskwait
  CHECK(is_done(&works[omp_get_thread_num()]));
}

TEAM_CASE(taskgroup_covers_descendants, SHAPES) {
#pragma omp taskgroup
  start_own_work();
  CHECK(is_done(&works[omp_get_thread_num()]));
}

TEAM_CASE(taskgroup_in_an_explicit_task_covers_descendants, SHAPES) {
  struct work *work = &works[omp_get_thread_num()];
#pragma omp task
  {
#pragma omp taskgroup
    {
#pragma omp task
      start_work(work, shape, delay_now);
    }
    CHECK(is_done(work));
  }
#pragma omp taskwait
}

TEAM_CASE(outer_taskgroup_covers_tasks_around_an_inner_one, SHAPES) {
  struct work inner, last;
#pragma omp taskgroup
  {
    start_own_work();
#pragma omp taskgroup
    start_work(&inner, shape, SHORT);
    finish_work(&inner);
    start_work(&last, shape, SHORT);
  }
  finish_work(&last);
  CHECK(is_done(&works[omp_get_thread_num()]));
}

TEAM_CASE(explicit_barrier, SHAPES) {
  start_own_work();
#pragma omp barrier
  check_work_of_the_team();
}

TEAM_CASE(barrier_inside_a_taskgroup, SHAPES) {
  start_own_work();
#pragma omp taskgroup
  {
#pragma omp barrier
    check_work_of_the_team();
  }
}

TEAM_CASE(barrier_of_a_loop, SHAPES) {
#pragma omp for schedule(dynamic)
  for (int i = 0; i < omp_get_num_threads(); i++)
    start_work(&works[i], shape, delay_now);
  check_work_of_the_team();
}

TEAM_CASE(barrier_of_single, SHAPES) {
#pragma omp single
  for (int i = 0; i < omp_get_num_threads(); i++)
    start_work(&works[i], shape, delay_now);
  check_work_of_the_team();
}

TEAM_CASE(barrier_of_sections, SHAPES) {
#pragma omp sections
  {
#pragma omp section
    start_work(&works[0], shape, delay_now);
#pragma omp section
    for (int i = 1; i < omp_get_num_threads(); i++)
      start_work(&works[i], shape, delay_now);
  }
  check_work_of_the_team();
}

TEAM_CASE(barrier_of_copyprivate, SHAPES) {
  int broadcast = 0;
  start_own_work();
#pragma omp single copyprivate(broadcast)
  broadcast = 7;
  CHECK_EQ(broadcast, 7);
  check_work_of_the_team();
}

TEAM_CASE(barrier_of_a_reduction, SHAPES) {
  static int started;
#pragma omp single
  started = 0;
#pragma omp for reduction(+ : started)
  for (int i = 0; i < omp_get_num_threads(); i++) {
    start_work(&works[i], shape, delay_now);
    started++;
  }
  CHECK_EQ(started, omp_get_num_threads());
  check_work_of_the_team();
}

REGION_CASE(cancellable_barrier) {
#pragma omp parallel num_threads(threads)
  {
#pragma omp cancel parallel if (never)
    start_own_work();
#pragma omp barrier
    check_work_of_the_team();
  }
}

REGION_CASE(end_of_a_region) {
#pragma omp parallel num_threads(threads)
  start_own_work();
}

REGION_CASE(end_of_a_region_after_masked) {
#pragma omp parallel num_threads(threads)
#pragma omp masked filter(threads - 1)
  for (int i = 0; i < threads; i++)
    start_work(&works[i], shape, delay_now);
}

REGION_CASE(end_of_a_region_with_a_reduction) {
  int started = 0;
#pragma omp parallel num_threads(threads) reduction(+ : started)
  {
    start_own_work();
    started++;
  }
  CHECK_EQ(started, threads);
}

REGION_CASE(end_of_an_inactive_region) {
#pragma omp parallel if (never)
  for (int i = 0; i < threads; i++)
    start_work(&works[i], shape, delay_now);
}

REGION_CASE(end_of_a_nested_region) {
#pragma omp parallel num_threads(threads)
  {
    struct work *work = &works[omp_get_thread_num()];
#pragma omp parallel num_threads(2)
#pragma omp masked
    start_work(work, shape, delay_now);
    CHECK(is_done(work));
  }
}

REGION_CASE(end_of_a_region_in_host_teams) {
#pragma omp teams distribute parallel for num_teams(2)
  for (int i = 0; i < threads; i++)
    start_work(&works[i], shape, delay_now);
}

/* In the cases below a wait that covers too much never ends. */

/* A target task that cannot start before it is released. */
struct held_task {
  unsigned value;
  omp_event_handle_t obstacle;
};

static void start_held(struct held_task *held) {
  held->value = 0;
  held->obstacle = hold(&held->value);
  device_step(&held->value, 2, SHORT);
}

static void release(struct held_task *held) {
  held->value = step(held->value, 1);
  omp_fulfill_event(held->obstacle);
}

static void release_and_check(struct held_task *held) {
  release(held);
#pragma omp taskwait
  CHECK_EQ(held->value, after_steps(2));
}

CONTEXT_CASE(taskgroup_ignores_earlier_tasks) {
  struct held_task before, outer;
  unsigned value = 0;
  start_held(&before);
#pragma omp taskgroup
  {
    start_held(&outer);
#pragma omp taskgroup
    device_step(&value, 1, delay);
    CHECK_EQ(value, after_steps(1));
    release(&outer);
  }
  CHECK_EQ(outer.value, after_steps(2));
  release_and_check(&before);
}

CONTEXT_CASE(taskgroup_waits_for_a_member_behind_an_earlier_task) {
  unsigned value = 0;
  device_step(&value, 1, delay);
  host_step(&value, 2, SHORT);
#pragma omp taskgroup
  device_step(&value, 3, SHORT);
  CHECK_EQ(value, after_steps(3));
}

CONTEXT_CASE(taskwait_depend_waits_only_for_its_predecessors) {
  struct held_task held;
  unsigned value = 0;
  start_held(&held);
  device_step(&value, 1, delay);
#pragma omp taskwait depend(in : value)
  CHECK_EQ(value, after_steps(1));
  /* One reader does not wait for another. */
#pragma omp target nowait depend(in : value, held.value)
  {
  }
#pragma omp taskwait depend(in : value)
  release_and_check(&held);
}

CONTEXT_CASE(blocking_constructs_wait_only_for_their_predecessors) {
  struct held_task held;
  unsigned value = 0;
  start_held(&held);
  device_step(&value, 1, delay);
#pragma omp target enter data map(to : value) depend(inout : value)
#pragma omp target map(value) depend(inout : value)
  value = step(value, 2);
#pragma omp target map(value)
  value = step(value, 3);
#pragma omp target exit data map(from : value)
  CHECK_EQ(value, after_steps(3));
  release_and_check(&held);
}

CONTEXT_CASE(taskwait_ignores_grandchildren) {
  struct held_task held;
#pragma omp taskgroup
  {
#pragma omp task shared(held)
    start_held(&held);
#pragma omp taskwait
    release(&held);
  }
  CHECK_EQ(held.value, after_steps(2));
}

CONTEXT_CASE(a_new_task_does_not_inherit_the_children_of_an_ended_one) {
  struct held_task held;
  unsigned value = 0;
#pragma omp taskgroup
  {
#pragma omp task shared(held)
    start_held(&held);
#pragma omp taskwait
#pragma omp task shared(held, value)
    {
      /* The same address, but not a sibling. */
#pragma omp target map(value) nowait depend(inout : held.value)
      slow_step(&value, 1, delay);
#pragma omp taskwait
    }
#pragma omp taskwait
    CHECK_EQ(value, after_steps(1));
    release(&held);
  }
  CHECK_EQ(held.value, after_steps(2));
}

CONTEXT_CASE(an_inner_region_ignores_tasks_of_the_outer_one) {
  struct held_task held;
  start_held(&held);
  for (int threads = 1; threads <= 2; threads++) {
#pragma omp parallel num_threads(threads)
    {
      unsigned value = 0;
#pragma omp target map(value) nowait depend(inout : held.value)
      slow_step(&value, 1, delay);
#pragma omp barrier
      CHECK_EQ(value, after_steps(1));
    }
  }
  release_and_check(&held);
}

PACED_CASE(taskwait_ignores_the_tasks_of_other_threads) {
  struct held_task held;
  int started = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    start_held(&held);
    __atomic_store_n(&started, 1, __ATOMIC_RELEASE);
  } else {
    unsigned value = 0;
    while (!__atomic_load_n(&started, __ATOMIC_ACQUIRE))
      sched_yield();
    device_step(&value, 1, delay);
#pragma omp taskwait
    CHECK_EQ(value, after_steps(1));
    release(&held);
  }
  CHECK_EQ(held.value, after_steps(2));
}
