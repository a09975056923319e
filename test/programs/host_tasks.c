/* Dependences between target tasks and every kind of host task, wherever tasks can be created. */
#include "contexts.h"

CONTEXT_CASE(host_and_device_take_turns) {
  unsigned value = 0;
  host_step(&value, 1, delay);
  device_step(&value, 2, SHORT);
  device_step(&value, 3, delay);
  host_step(&value, 4, SHORT);
  host_step(&value, 5, SHORT);
  device_step(&value, 6, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(6));
}

CONTEXT_CASE(readers_of_one_side_precede_a_writer_of_the_other) {
  unsigned value = 0, on_host = 0, on_device = 0;
  device_step(&value, 1, delay);
#pragma omp task shared(value, on_host) depend(in : value)
  {
    linger(delay);
    on_host = value;
  }
  device_step(&value, 2, SHORT);
#pragma omp target map(to : value) map(from : on_device) nowait depend(in : value)
  on_device = value;
  host_step(&value, 3, SHORT);
#pragma omp taskwait
  CHECK_EQ(on_host, after_steps(1));
  CHECK_EQ(on_device, after_steps(2));
  CHECK_EQ(value, after_steps(3));
}

CONTEXT_CASE(order_passes_through_the_other_side) {
  unsigned value = 0, links[2];
  device_step(&value, 1, delay);
#pragma omp task depend(in : value) depend(out : links[0])
  {
  }
#pragma omp target map(value) nowait depend(in : links[0]) depend(out : links[1])
  slow_step(&value, 2, delay);
#pragma omp task shared(value) depend(in : links[1])
  value = step(value, 3);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(3));
}

CONTEXT_CASE(a_join_has_predecessors_on_both_sides) {
  unsigned left = 0, right = 0, sum = 0;
  device_step(&left, 1, delay);
  host_step(&right, 2, SHORT);
#pragma omp target map(to : left, right) map(sum) nowait depend(in : left, right) depend(out : sum)
  sum = left + right;
  host_step(&left, 2, delay);
  device_step(&right, 3, SHORT);
#pragma omp task shared(left, right, sum) depend(in : left, right) depend(inout : sum)
  sum += left + right;
#pragma omp taskwait
  CHECK_EQ(sum, 3 + step(1, 2) + step(2, 3));
}

CONTEXT_CASE(sets_have_members_on_both_sides) {
  unsigned parts[2] = {0}, sum = 0;
#pragma omp target map(parts[0 : 1]) nowait depend(inoutset : sum)
  slow_step(&parts[0], 1, delay);
#pragma omp task shared(parts) depend(inoutset : sum)
  slow_step(&parts[1], 2, delay / 2);
#pragma omp task shared(parts, sum) depend(mutexinoutset : sum)
  sum += parts[0] + parts[1];
#pragma omp target map(to : parts) map(sum) nowait depend(mutexinoutset : sum)
  sum += 10 * (parts[0] + parts[1]);
  host_step(&sum, 1, SHORT);
#pragma omp taskwait
  CHECK_EQ(sum, step(33, 1));
}

CONTEXT_CASE(all_memory_orders_the_other_side) {
  unsigned value = 0, unrelated[2];
  device_step(&value, 1, delay);
#pragma omp task shared(value) depend(out : omp_all_memory)
  slow_step(&value, 2, delay);
#pragma omp target map(value) nowait depend(in : unrelated[0])
  value = step(value, 3);
#pragma omp taskwait
  host_step(&value, 4, delay);
#pragma omp target map(value) nowait depend(out : omp_all_memory)
  slow_step(&value, 5, delay);
#pragma omp task shared(value) depend(in : unrelated[1])
  value = step(value, 6);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(6));
}

CONTEXT_CASE(detached_task_fulfilled_by_an_outside_thread) {
  unsigned value = 0;
  struct outsider outsider;
  device_step(&value, 1, delay);
  detached_step(&outsider, &value, 2, delay);
  device_step(&value, 3, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(3));
  pthread_join(outsider.thread, NULL);
}

CONTEXT_CASE(detached_task_fulfilled_by_its_creator) {
  unsigned value = 0;
  omp_event_handle_t obstacle = hold(&value);
  device_step(&value, 2, SHORT);
  host_step(&value, 3, SHORT);
  device_step(&value, 4, SHORT);
  give_time_to_misbehave(delay);
  value = step(value, 1);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(4));
}

CONTEXT_CASE(detached_task_fulfilled_by_the_successor_of_a_kernel) {
  unsigned first = 0, second = 0;
  omp_event_handle_t obstacle = hold(&second);
  device_step(&second, 2, SHORT);
  device_step(&first, 1, delay);
#pragma omp task shared(first, second) depend(in : first)
  {
    second = first;
    omp_fulfill_event(obstacle);
  }
#pragma omp taskwait
  CHECK_EQ(second, after_steps(2));
}

CONTEXT_CASE(untied_task_creates_and_follows_target_tasks) {
  unsigned value = 0;
  device_step(&value, 1, delay);
#pragma omp task untied shared(value) depend(inout : value)
  {
    device_step(&value, 2, delay);
#pragma omp taskyield
    device_step(&value, 3, SHORT);
#pragma omp taskyield
    host_step(&value, 4, SHORT);
#pragma omp taskwait
  }
  device_step(&value, 5, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(5));
}

CONTEXT_CASE(final_task_creates_and_follows_target_tasks) {
  unsigned value = 0;
  device_step(&value, 1, delay);
#pragma omp task final(1) shared(value) depend(inout : value)
  {
    device_step(&value, 2, delay);
    host_step(&value, 3, SHORT);
    /* That was an included task. */
    CHECK_EQ(value, after_steps(3));
    device_step(&value, 4, SHORT);
#pragma omp taskwait
  }
  device_step(&value, 5, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(5));
}

CONTEXT_CASE(undeferred_task_creates_and_follows_target_tasks) {
  unsigned value = 0;
  device_step(&value, 1, delay);
#pragma omp task if (0) shared(value) depend(inout : value)
  {
    CHECK_EQ(value, after_steps(1));
    device_step(&value, 2, delay);
    host_step(&value, 3, SHORT);
#pragma omp taskwait
  }
  CHECK_EQ(value, after_steps(3));
}

CONTEXT_CASE(taskloop_beside_pending_target_tasks) {
  enum { COUNT = 8 };
  unsigned held = 0, running = 0, values[COUNT] = {0}, later[COUNT] = {0};
  /* In a team of one, libomp itself hangs on a taskloop beside a detached task. */
  const bool can_hold = omp_get_num_threads() > 1;
  omp_event_handle_t obstacle = can_hold ? hold(&held) : 0;
  device_step(&held, 1, SHORT);
  device_step(&running, 1, delay);
  host_step(&running, 2, SHORT);
  /* Its implicit taskgroup covers the target tasks made inside, and not those made before. */
#pragma omp taskloop shared(values) num_tasks(4)
  for (int i = 0; i < COUNT; i++) {
    device_step(&values[i], 1, i == 0 ? delay : SHORT);
    device_step(&values[i], 2, SHORT);
  }
  for (int i = 0; i < COUNT; i++)
    CHECK_EQ(values[i], after_steps(2));
  device_step(&running, 3, delay);
  host_step(&running, 4, SHORT);
#pragma omp taskloop shared(later) num_tasks(4) nogroup
  for (int i = 0; i < COUNT; i++)
    later[i] = i;
  if (can_hold)
    omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK(held == after_steps(1) && running == after_steps(4));
  for (int i = 0; i < COUNT; i++)
    CHECK_EQ(later[i], i);
}

CONTEXT_CASE(taskwait_depend_sees_both_sides) {
  unsigned left = 0, right = 0;
  device_step(&left, 1, delay);
  host_step(&right, 1, delay);
  device_step(&right, 2, SHORT);
#pragma omp taskwait depend(in : left, right)
  CHECK_EQ(left, after_steps(1));
  CHECK_EQ(right, after_steps(2));
  device_step(&left, 2, delay);
#pragma omp taskwait depend(inout : omp_all_memory)
  CHECK_EQ(left, after_steps(2));
}

CONTEXT_CASE(taskwait_nowait_passes_order_on) {
  unsigned value = 0, links[3];
  device_step(&value, 1, delay);
#pragma omp taskwait nowait depend(in : value) depend(out : links[0])
#pragma omp target map(value) nowait depend(inout : links[0])
  slow_step(&value, 2, delay);
#pragma omp taskwait nowait depend(in : links[0]) depend(out : links[1])
#pragma omp task shared(value) depend(inout : links[1])
  slow_step(&value, 3, delay);
#pragma omp taskwait nowait depend(in : links[1]) depend(out : links[2])
#pragma omp target map(value) nowait depend(in : links[2])
  value = step(value, 4);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(4));
}

/* Each level orders its two children, and each child is a scope of its own for the same address. */
static void descend(unsigned *value, unsigned first_key, int depth, int delay) {
  if (depth == 0) {
    device_step(value, first_key, first_key == 1 ? delay : SHORT);
  } else {
    for (unsigned half = 0; half < 2; half++) {
#pragma omp task depend(inout : value[0])
      descend(value, first_key + (half << (depth - 1)), depth - 1, delay);
    }
  }
#pragma omp taskwait
}

CONTEXT_CASE(tree_of_tasks_with_kernels_as_leaves) {
  unsigned value = 0;
  descend(&value, 1, 4, delay);
  CHECK_EQ(value, after_steps(16));
}

static void alternate(void) {
  enum { STEPS = 20000 };
  unsigned value = 0;
  for (unsigned key = 1; key <= STEPS; key += 2) {
    /* A few slow kernels vary which thread finishes what. */
    device_step(&value, key, key % 1024 == 1 ? SLOW : SHORT);
    host_step(&value, key + 1, SHORT);
  }
#pragma omp taskwait
  CHECK_EQ(value, after_steps(STEPS));
}

CASE(long_alternation_in_serial_code) {
  alternate();
}

CASE(long_alternation_in_a_team) {
#pragma omp parallel num_threads(2)
#pragma omp single
  alternate();
}

static void run_far_ahead(void) {
  enum { TASKS = 100000 };
  unsigned value = 0;
#pragma omp target data map(value)
  {
    omp_event_handle_t obstacle = hold(&value);
    for (unsigned key = 1; key <= TASKS; key++)
      device_step(&value, key, SHORT);
    omp_fulfill_event(obstacle);
#pragma omp taskwait
  }
  CHECK_EQ(value, after_steps(TASKS));
}

CASE(producer_far_ahead_of_a_detached_task_in_serial_code) {
  run_far_ahead();
}

CASE(producer_far_ahead_of_a_detached_task_in_a_team) {
#pragma omp parallel num_threads(2)
#pragma omp single
  run_far_ahead();
}
