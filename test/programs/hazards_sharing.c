/* The hazards of early issue (see hazards.c) that arise when tasks in flight share a mapping,
 * device memory or a variable. */
#include "arrays.h"
#include "steps.h"

static unsigned large[LARGE];

/* Hazard: one range is unmapped and mapped again while both are in flight. */

PACED_CASE(remap_after_exit_data_uploads_afresh) {
  unsigned value = 0, seen = 0;
#pragma omp target enter data map(to : value) nowait depend(out : value)
  device_step(&value, 1, delay);
#pragma omp target exit data map(from : value) nowait depend(inout : value)
#pragma omp target enter data map(to : value) nowait depend(inout : value)
  device_step(&value, 2, delay);
#pragma omp target exit data map(release : value) nowait depend(inout : value)
#pragma omp target map(to : value) map(from : seen) nowait depend(in : value)
  seen = value;
#pragma omp taskwait
  CHECK_EQ(seen, after_steps(1));
  CHECK_EQ(value, after_steps(1));
  CHECK(!is_present(&value));
}

PACED_CASE(remap_changes_counts_in_dependence_order) {
  unsigned value = 0, link;
#pragma omp target enter data map(to : value)
  omp_event_handle_t obstacle = hold(&link);
#pragma omp target exit data map(from : value) nowait depend(in : link) depend(inout : value)
#pragma omp target enter data map(to : value) nowait depend(inout : value)
  give_time_to_misbehave(delay);
  /* These come first, though they were met later. */
#pragma omp target map(value)
  value = step(value, 1);
  CHECK_EQ(value, 0);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(1));
#pragma omp target exit data map(release : value)
  CHECK(!is_present(&value));
}

PACED_CASE(remap_reuses_device_memory_only_after_its_last_user) {
  unsigned first[SMALL], others[4][SMALL];
  int wrong = -1;
  fill(first, SMALL, 1);
#pragma omp target data map(wrong)
  {
#pragma omp target enter data map(to : first) nowait depend(out : first)
#pragma omp target map(first, wrong) nowait depend(inout : first)
    {
      linger(delay);
      wrong = count_wrong(first, SMALL, 1);
      first[0] = 0xdead;
    }
#pragma omp target exit data map(delete : first) nowait depend(inout : first)
    for (int i = 0; i < 4; i++) {
      fill(others[i], SMALL, 1000);
#pragma omp target enter data map(to : others[i][0 : SMALL]) nowait
    }
#pragma omp taskwait
  }
  CHECK_EQ(wrong, 0);
  for (int i = 0; i < 4; i++) {
#pragma omp target exit data map(from : others[i][0 : SMALL])
    CHECK_EQ(count_wrong(others[i], SMALL, 1000), 0);
  }
}

PACED_CASE(remap_reuses_private_memory_only_after_its_kernel) {
  unsigned values[4] = {0}, keys[SMALL] = {0};
#pragma omp target data map(values)
  {
    /* The first is queued behind a kernel, and the others are free to overtake it. */
    device_step(&values[0], 0, delay);
    for (unsigned i = 0; i < 4; i++) {
      keys[SMALL - 1] = i + 1;
#pragma omp target firstprivate(keys) map(values) nowait depend(inout : values[i])
      slow_step(&values[i], keys[SMALL - 1], delay / 4);
    }
#pragma omp taskwait
  }
  for (unsigned i = 0; i < 4; i++)
    CHECK_EQ(values[i], i + 1);
}

/* More tasks than streams, so each follows another that has yet to give its buffers up. */
CASE(remap_hands_large_buffers_down_a_stream_in_order) {
  enum { TASKS = 36, PART = LARGE / TASKS };
  fill(large, LARGE, 0);
  for (int task = 0; task < TASKS; task++) {
    unsigned *part = large + task * PART;
#pragma omp target map(part[0 : PART]) nowait
    {
      linger(SLOW);
      for (int i = 0; i < PART; i++)
        part[i]++;
    }
  }
#pragma omp taskwait
  CHECK_EQ(count_wrong(large, TASKS * PART, 1), 0);
}

/* Hazard: two unrelated tasks map the same data. */

PACED_CASE(shared_mapping_waits_for_the_first_upload) {
  static unsigned round;
  unsigned values[SMALL], first = 0, start = 1000 * ++round;
  int wrong[3] = {-1, -1, -1};
  fill(values, SMALL, start);
#pragma omp target data map(first, wrong)
  {
    /* This upload may be queued behind the slow kernel. */
    device_step(&first, 1, delay);
#pragma omp target map(to : values) map(wrong) nowait depend(in : first)
    wrong[0] = count_wrong(values, SMALL, start);
#pragma omp target map(to : values) map(wrong) nowait
    wrong[1] = count_wrong(values, SMALL, start);
#pragma omp target map(to : values) map(wrong)
    wrong[2] = count_wrong(values, SMALL, start);
#pragma omp taskwait
  }
  CHECK(!wrong[0] && !wrong[1] && !wrong[2]);
}

CASE(shared_mapping_waits_for_the_upload_of_enter_data) {
  for (unsigned round = 1; round <= 4; round++) {
    int wrong[2] = {-1, -1};
    fill(large, LARGE, 7 * round);
#pragma omp target data map(wrong)
    {
#pragma omp target enter data map(to : large) nowait
#pragma omp target map(to : large) map(wrong) nowait
      wrong[0] = count_wrong(large, LARGE, 7 * round);
#pragma omp target map(to : large) map(wrong)
      wrong[1] = count_wrong(large, LARGE, 7 * round);
#pragma omp taskwait
    }
#pragma omp target exit data map(release : large)
    CHECK(!wrong[0] && !wrong[1]);
  }
}

/* Whichever drops the last reference, the copy back holds the kernel's result. */
PACED_CASE(shared_mapping_outlives_an_unrelated_exit_data) {
  for (int blocking = 0; blocking < 2; blocking++) {
    unsigned value = 0;
#pragma omp target enter data map(to : value)
#pragma omp target map(value) nowait
    slow_step(&value, 1, delay);
    if (blocking) { /* NOLINT(bugprone-branch-clone): the clauses differ */
#pragma omp target exit data map(from : value)
    } else {
#pragma omp target exit data map(from : value) nowait
    }
#pragma omp taskwait
    CHECK(value == 1 && !is_present(&value));
  }
}

PACED_CASE(shared_mapping_is_copied_back_after_its_slowest_user) {
  for (int slow = 0; slow < 2; slow++) {
    unsigned halves[2] = {0};
#pragma omp target map(halves) nowait
    slow_step(&halves[0], 1, slow == 0 ? delay : SHORT);
#pragma omp target map(halves) nowait
    slow_step(&halves[1], 2, slow == 1 ? delay : SHORT);
#pragma omp taskwait
    CHECK(halves[0] == 1 && halves[1] == 2);
    CHECK(!is_present(halves));
  }
}

/* Hazard: tasks that exclude each other have no edge between them. */

static void add_exclusively(int device, unsigned *sum, const unsigned *after, int delay) {
  (void)after;
#pragma omp target device(device) map(sum[0 : 1]) nowait depend(mutexinoutset : sum[0])            \
    depend(in : after[0])
  slow_step(sum, 1, delay);
}

static unsigned after_equal_steps(int count) {
  return count == 0 ? 0 : step(after_equal_steps(count - 1), 1);
}

PACED_CASE(exclusion_holds_on_one_device) {
  unsigned sum = 0, chains[4] = {0};
#pragma omp target data map(sum, chains)
  {
    /* Each member continues a chain of its own, which may well have a stream of its own. */
    for (int i = 0; i < 4; i++)
      device_step(&chains[i], 1, i == 0 ? delay : SHORT);
    for (int i = 0; i < 4; i++)
      add_exclusively(omp_get_default_device(), &sum, &chains[i], delay);
#pragma omp taskwait
  }
  CHECK_EQ(sum, after_equal_steps(4));
}

PACED_CASE(exclusion_holds_between_devices_and_the_host) {
  unsigned sum = 0, none = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < 2; i++) {
    add_exclusively(omp_get_default_device(), &sum, &none, delay);
    add_exclusively(other_device(), &sum, &none, delay);
#pragma omp task depend(mutexinoutset : sum)
    slow_step(&sum, 1, delay);
  }
  CHECK_EQ(sum, after_equal_steps(6));
}

static void reduce(int devices, int host_tasks, int delay) {
  unsigned sum = 100;
#pragma omp taskgroup task_reduction(+ : sum)
  for (int i = 0; i < 4; i++) {
#pragma omp target device(i % devices) in_reduction(+ : sum) nowait
    {
      unsigned before = *(volatile unsigned *)&sum;
      linger(delay);
      sum = before + (1U << i);
    }
    if (i < host_tasks) {
#pragma omp task in_reduction(+ : sum)
      sum += 1000;
    }
  }
  CHECK_EQ(sum, 115 + 1000 * host_tasks);
}

PACED_CASE(exclusion_of_in_reduction_on_one_device) {
  reduce(1, 0, delay);
}

PACED_CASE(exclusion_of_in_reduction_between_devices) {
#pragma omp parallel num_threads(2)
#pragma omp single
  reduce(omp_get_num_devices(), 4, delay);
}

/* Each kernel names one element, but maps the whole array. */
PACED_CASE(exclusion_of_in_reduction_on_parts_of_one_array) {
  enum { ROUNDS = 4 };
  const int other = other_device();
  long sums[2] = {0};
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup task_reduction(+ : sums[0 : 1])
#pragma omp taskgroup task_reduction(+ : sums[1 : 1])
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp target nowait in_reduction(+ : sums[0 : 1])
    {
      linger(delay);
      sums[0]++;
    }
#pragma omp target nowait in_reduction(+ : sums[1 : 1]) device(other)
    {
      linger(delay);
      sums[1]++;
    }
  }
  CHECK_EQ(sums[0], ROUNDS);
  CHECK_EQ(sums[1], ROUNDS);
}

/* In a team of one, libomp lets host tasks work on the original variable too. */
PACED_CASE(exclusion_of_in_reduction_from_host_tasks_in_serial_code) {
  reduce(1, 4, delay);
}
