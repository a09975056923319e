/* Waits and reductions that go wrong only if libomp's queues hold tasks in a certain order. Each
 * case arranges that order with flags. */
#include "child.h"
#include "contexts.h"

static void announce(int *flag) {
  __atomic_fetch_add(flag, 1, __ATOMIC_RELEASE);
}

/* Not a task scheduling point. */
static void await(const int *flag, int count) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < count)
    sleep_microseconds(50);
}

enum { BY_TASKWAIT, BY_TASKGROUP, BY_DEPENDENCE, WAYS_TO_WAIT };

/* The task's own child is in the thread's queue when the obstacle goes, and with it what kept
 * back a host task that this task may not run. */
static void wait_under_a_foreign_task(omp_event_handle_t obstacle, int way, int *arrived) {
  unsigned own = 0;
#pragma omp taskgroup
  {
    host_step(&own, 1, SHORT);
    omp_fulfill_event(obstacle);
    give_time_to_misbehave(SLOW);
    announce(arrived);
    await(arrived, omp_get_num_threads());
    if (way == BY_TASKWAIT) {
#pragma omp taskwait
    } else if (way == BY_DEPENDENCE) {
#pragma omp taskwait depend(in : own)
    }
  }
  CHECK_EQ(own, after_steps(1));
}

PACED_CASE(every_thread_waits_inside_a_task) {
  for (int threads = 2; threads <= 3; threads++)
    for (int way = 0; way < WAYS_TO_WAIT; way++) {
      int arrived = 0;
#pragma omp parallel num_threads(threads)
      {
        unsigned value = 0;
        omp_event_handle_t obstacle = hold(&value);
#pragma omp taskyield
        (delay == SHORT ? device_step : host_step)(&value, 1, SHORT);
        host_step(&value, 2, SHORT);
#pragma omp task if (0) shared(arrived)
        wait_under_a_foreign_task(obstacle, way, &arrived);
#pragma omp taskwait
        CHECK_EQ(value, after_steps(2));
      }
      let_workers_leave();
    }
}

/* libomp hands the kernel's completion to the waiting thread, which may not run the host task. */
static void follow_a_kernel_beside_a_waiting_thread(void (*wait)(const unsigned *value),
                                                    int delay) {
  omp_event_handle_t obstacle = 0;
  int waiting = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
#pragma omp task if (0) shared(obstacle, waiting)
    {
      obstacle = hold(&obstacle);
      announce(&waiting);
#pragma omp taskwait
    }
  } else {
    unsigned value = 0;
    await(&waiting, 1);
    device_step(&value, 1, delay);
    host_step(&value, 2, SHORT);
    wait(&value);
    CHECK_EQ(value, after_steps(2));
    omp_fulfill_event(obstacle);
#pragma omp taskwait
  }
}

/* Races on purpose with the copy back that it looks for. */
__attribute__((noinline, disable_sanitizer_instrumentation)) static unsigned
peek(const unsigned *value) {
  return __atomic_load_n(value, __ATOMIC_ACQUIRE);
}

static void wait_at_once(const unsigned *value) {
  (void)value;
#pragma omp taskwait
}

static void wait_later(const unsigned *value) {
  give_time_to_misbehave(SLOW);
  wait_at_once(value);
}

static void wait_by_yielding(const unsigned *value) {
  while (peek(value) != after_steps(2)) {
#pragma omp taskyield
    sched_yield();
  }
}

PACED_CASE(host_task_reaches_the_only_thread_that_may_run_it) {
  follow_a_kernel_beside_a_waiting_thread(wait_at_once, delay);
  follow_a_kernel_beside_a_waiting_thread(wait_later, delay);
  follow_a_kernel_beside_a_waiting_thread(wait_by_yielding, delay);
}

/* The barrier inside a reduction is libomp's own, and the front does not see it. */
PACED_CASE(host_task_turned_away_by_a_wait_runs_in_the_barrier_of_a_reduction) {
  unsigned value = 0;
  int total = 0, made = 0;
#pragma omp parallel num_threads(5)
  {
    if (omp_get_thread_num() == 0) {
      device_step(&value, 1, delay);
      host_step(&value, 2, SHORT);
      announce(&made);
    }
    await(&made, 1);
    give_time_to_misbehave(SLOW);
    if (omp_get_thread_num() == 1) {
#pragma omp taskyield
      announce(&made);
    }
    await(&made, 2);
#pragma omp for reduction(+ : total)
    for (int i = 0; i < 5; i++)
      total++;
    CHECK_EQ(value, after_steps(2));
  }
  CHECK_EQ(total, 5);
}

static void leave_descendants(unsigned *value, bool on_device, int delay) {
#pragma omp task depend(inout : value[0])
  {
#pragma omp task
    {
      give_time_to_misbehave(SLOW);
      if (on_device)
        device_step(value, 2, delay);
      else
        host_step(value, 2, delay);
    }
  }
}

/* Thread 1 has run out of work when libomp hands it the completion, so the barrier no longer waits
 * for it. */
PACED_CASE(barrier_covers_the_descendants_of_a_task_behind_a_gate) {
  for (int shape = 0; shape < 4; shape++) {
    unsigned value = 0;
#pragma omp parallel num_threads(2)
    {
      if (omp_get_thread_num() == 1) {
#pragma omp task
        linger(SHORT);
      } else {
        give_time_to_misbehave(SLOW);
#pragma omp taskyield
        if (shape & 2) {
#pragma omp task if (0) shared(value)
          {
            device_step(&value, 1, SLOW);
            leave_descendants(&value, shape & 1, delay);
          }
        } else {
          device_step(&value, 1, SLOW);
          leave_descendants(&value, shape & 1, delay);
          while (!peek(&value))
            sleep_microseconds(50);
          sleep_microseconds(200);
        }
      }
#pragma omp barrier
      CHECK_EQ(value, after_steps(2));
    }
  }
}

static volatile bool offloads;

static void step_on_host_as_target(unsigned *value, unsigned key) {
#pragma omp target if (offloads) map(value[0 : 1]) nowait depend(inout : value[0])
  *value = step(*value, key);
}

/* An explicit task of a team of one waits in place instead of making a gate. */
CONTEXT_CASE(host_version_that_has_waited_in_place_is_still_host_work) {
  unsigned value = 0;
#pragma omp task shared(value)
  {
    for (unsigned key = 1; key <= 4; key += 2) {
      device_step(&value, key, delay);
      step_on_host_as_target(&value, key + 1);
    }
#pragma omp taskwait
  }
#pragma omp taskwait
  CHECK_EQ(value, after_steps(4));
}

/* The task is complete, but the team has yet to release its dependences. */
CONTEXT_CASE(successor_made_just_after_an_outside_thread_has_fulfilled_the_event) {
  unsigned value = 0;
  struct outsider outsider = {.value = &value, .key = 1, .event = hold(&value)};
#pragma omp taskyield
  on_threads(1, run_outsider, &outsider);
  host_step(&value, 2, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(2));
}

static void wait_beside_an_outside_thread(struct outsider *outsider) {
  unsigned own = 0;
  struct outsider inner = {.value = &own, .key = 1, .event = hold(&own)};
  device_step(&own, 2, SHORT);
  on_threads(1, run_outsider, &inner);
  on_threads(1, run_outsider, outsider);
#pragma omp taskwait
  CHECK_EQ(own, after_steps(2));
}

/* The end of the detached task lands in the queue last. The untied task starts inside the end of
 * its predecessor. */
CONTEXT_CASE(task_waits_while_a_detached_sibling_completes) {
  unsigned value = 0, link = 0;
  struct outsider outsider = {.value = &value, .key = 1, .event = hold(&value)};
  omp_event_handle_t obstacle = hold(&link);
  host_step(&link, 1, SHORT);
#pragma omp task untied shared(outsider) depend(in : link)
  wait_beside_an_outside_thread(&outsider);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(1));
}

/* The gate gives the team a queue, which libomp brings back after the region and does not expect.
 */
PACED_CASE(loop_with_a_reduction_in_a_team_of_one_that_has_had_a_gate) {
  static int total;
  unsigned value = 0;
  total = 0;
  device_step(&value, 1, delay);
  host_step(&value, 2, SHORT);
#pragma omp barrier
#pragma omp parallel num_threads(2)
  linger(SHORT);
#pragma omp for reduction(+ : total)
  for (int i = 0; i < 5; i++)
    total++;
  CHECK(value == after_steps(2) && total == 5);
}

/* libomp frees the mutex with the parent, and the program then reuses its memory. */
CONTEXT_CASE(parent_ends_before_its_mutually_exclusive_children) {
  enum { BLOCKS = 64, GRAIN = 8 };
  unsigned sum = 0;
  volatile char *blocks[BLOCKS];
#pragma omp taskgroup
  {
#pragma omp task if (0) shared(sum)
    {
      device_step(&sum, 1, delay);
      for (int i = 0; i < 4; i++) {
#pragma omp task shared(sum) depend(mutexinoutset : sum)
        slow_add(&sum, 10, delay);
      }
    }
    for (int i = 0; i < BLOCKS; i++) {
      blocks[i] = malloc(GRAIN * (i + 1));
      for (int byte = 0; blocks[i] && byte < GRAIN * (i + 1); byte++)
        blocks[i][byte] = (char)byte;
    }
  }
  for (int i = 0; i < BLOCKS; i++)
    free((void *)blocks[i]);
  CHECK_EQ(sum, 41);
}

/* What libomp does not discard under cancellation: a detached task's event, and a target task that
 * the runtime has accepted. */
struct orphan {
  unsigned value;
  omp_event_handle_t obstacle;
};

static void leave_orphan(struct orphan *orphan, int delay) {
  orphan->obstacle = hold(&orphan->value);
  device_step(&orphan->value, 1, delay);
}

static void cancel_taskgroups(int delay) {
  int arrived = 0;
#pragma omp parallel num_threads(2)
  {
    struct orphan orphan = {0};
#pragma omp taskgroup
    {
#pragma omp task if (0) shared(orphan)
      {
        leave_orphan(&orphan, delay);
#pragma omp cancel taskgroup
      }
      announce(&arrived);
      await(&arrived, 2);
#pragma omp taskyield
      omp_fulfill_event(orphan.obstacle);
    }
    CHECK_EQ(orphan.value, after_steps(1));
  }
}

/* With `from_a_loop`, the tasks that leave the orphans are made by libomp, as copies. */
static void cancel_region(int delay, bool from_a_loop) {
  struct orphan orphans[2] = {0};
  int arrived = 0;
#pragma omp parallel num_threads(2)
  {
    struct orphan *own = &orphans[omp_get_thread_num()];
    if (from_a_loop) {
#pragma omp taskloop nogroup if (0)
      for (int i = 0; i < 1; i++)
        leave_orphan(own, delay);
    } else {
#pragma omp task if (0)
      leave_orphan(own, delay);
    }
    omp_fulfill_event(own->obstacle);
    announce(&arrived);
    await(&arrived, 2);
#pragma omp cancel parallel
  }
  CHECK_EQ(orphans[0].value, after_steps(1));
  CHECK_EQ(orphans[1].value, after_steps(1));
}

static void cancel_in_every_way(int delay) {
  cancel_taskgroups(delay);
  cancel_region(delay, false);
  cancel_region(delay, true);
}

CHILD(cancel_with_orphans) {
  CHECK(omp_get_cancellation());
  at_every_pace(cancel_in_every_way);
}

CASE(cancellation_with_an_orphan_behind_a_detached_task_on_every_thread) {
  CHECK_CHILD("cancel_with_orphans", "OMP_CANCELLATION=true");
}

/* The kernel is issued by a helper, while the host task is between its read and its write. */
CONTEXT_CASE(reduction_of_a_host_task_and_a_postponed_kernel) {
  unsigned sum = 100, link = 0, unrelated = 0;
  omp_event_handle_t obstacle = hold(&unrelated);
#pragma omp taskgroup task_reduction(+ : sum)
  {
    step_on(other_device(), &link, 1, delay);
#pragma omp target in_reduction(+ : sum) depend(in : link) nowait
    sum += 1;
#pragma omp task in_reduction(+ : sum)
    {
      unsigned before = *(volatile unsigned *)&sum;
      for (int i = 0; i < 4; i++)
        give_time_to_misbehave(delay);
      sum = before + 10;
    }
  }
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(sum, 111);
}

/* There the kernel is given the copy that its creator updates. */
CONTEXT_CASE(reduction_of_a_kernel_made_by_a_member) {
  unsigned sum = 100;
#pragma omp taskgroup task_reduction(+ : sum)
  for (int i = 0; i < 2; i++) {
#pragma omp task in_reduction(+ : sum)
    {
#pragma omp target in_reduction(+ : sum) nowait
      slow_add(&sum, 1, delay);
      slow_add(&sum, 10, 2 * delay);
    }
  }
  CHECK_EQ(sum, 122);
}

PACED_CASE(reduction_of_a_kernel_and_its_implicit_task) {
  for (int threads = 1; threads <= 2; threads++) {
    unsigned sum = 100;
#pragma omp parallel num_threads(threads) reduction(task, + : sum)
    {
#pragma omp target in_reduction(+ : sum) nowait
      slow_add(&sum, 1, delay);
      slow_add(&sum, 10, 2 * delay);
#pragma omp task in_reduction(+ : sum)
      sum += 1000;
    }
    CHECK_EQ(sum, 100 + 1011 * threads);
    let_workers_leave();
  }
}

static void multiply_recursively(int depth) {
  const int length = depth + 1;
  unsigned products[4] = {2, 3, 5, 7}, scalar = 2;
#pragma omp taskgroup task_reduction(* : products[1 : length], scalar)
#pragma omp task in_reduction(* : products[1 : length], scalar)
  {
    for (int i = 1; i <= length; i++)
      products[i] *= 10;
    scalar *= 10;
    if (depth)
      multiply_recursively(depth - 1);
  }
  CHECK(products[0] == 2 && products[1] == 30 && scalar == 20);
  CHECK_EQ(products[2], length > 1 ? 50 : 5);
  CHECK_EQ(products[3], length > 2 ? 70 : 7);
}

/* An identity other than zero, and sections of variable length. In a larger team clang itself may
 * combine with a stale length, for only a member sets it, on its own thread. */
CASE(reductions_of_a_team_of_one_nest) {
  multiply_recursively(2);
}
