/* Every type of dependence, among kernels and data operations, on one device and between two. */
#include "contexts.h"

enum { WIDTH = 6 };

CONTEXT_CASE(chain_on_resident_data) {
  unsigned value = 0;
#pragma omp target data map(value)
  {
    for (unsigned key = 1; key <= 12; key++)
      device_step(&value, key, key % 6 == 1 ? delay : SHORT);
#pragma omp taskwait
  }
  CHECK_EQ(value, after_steps(12));
}

CONTEXT_CASE(chain_that_copies_at_every_step) {
  unsigned value = 0;
  for (unsigned key = 1; key <= 12; key++)
    device_step(&value, key, key % 6 == 1 ? delay : SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(12));
  CHECK(!is_present(&value));
}

CONTEXT_CASE(chain_between_devices) {
  unsigned value = 0;
  for (unsigned key = 1; key <= 8; key++)
    step_on((int)key % omp_get_num_devices(), &value, key, key % 4 == 1 ? delay : SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(8));
}

PACED_CASE(readers_follow_a_writer_and_precede_the_next) {
  unsigned value = 0, seen[WIDTH] = {0};
#pragma omp target data map(value, seen)
  {
    device_step(&value, 1, delay);
    for (int i = 0; i < WIDTH; i++) {
#pragma omp target map(value, seen) nowait depend(in : value)
      {
        seen[i] = value;
        linger(delay / (i + 1));
        seen[i] += *(volatile unsigned *)&value;
      }
    }
#pragma omp target map(value) nowait depend(out : value)
    value = 100;
#pragma omp taskwait
  }
  for (int i = 0; i < WIDTH; i++)
    CHECK_EQ(seen[i], 2);
  CHECK_EQ(value, 100);
}

PACED_CASE(last_writer_wins) {
  unsigned value = 0;
#pragma omp target data map(value)
  {
#pragma omp target map(value) nowait depend(out : value)
    {
      linger(delay);
      value = 1;
    }
#pragma omp target map(value) nowait depend(out : value)
    value = 2;
#pragma omp taskwait
  }
  CHECK_EQ(value, 2);
}

PACED_CASE(join_waits_for_whichever_branch_is_slow) {
  for (int slow = 0; slow < 3; slow++) {
    unsigned branch[3] = {0}, sum = 0;
#pragma omp target data map(branch)
    {
      for (int i = 0; i < 3; i++)
        device_step(&branch[i], 1U << i, i == slow ? delay : SHORT);
#pragma omp target map(branch, sum) nowait depend(in : branch[0], branch[1], branch[2])
      sum = branch[0] + branch[1] + branch[2];
#pragma omp taskwait
    }
    CHECK_EQ(sum, 7);
  }
}

PACED_CASE(inoutset_members_sit_between_readers) {
  unsigned slots[WIDTH] = {0}, before = 0, after = 0;
#pragma omp target data map(slots, before, after)
  {
    device_step(&slots[0], 1, delay);
#pragma omp target map(slots, before) nowait depend(in : slots[0])
    {
      linger(delay);
      for (int i = 0; i < WIDTH; i++)
        before += slots[i];
    }
    for (int i = 0; i < WIDTH; i++) {
#pragma omp target map(slots) nowait depend(inoutset : slots[0])
      slow_step(&slots[i], 10, delay / (i + 1));
    }
#pragma omp target map(slots, after) nowait depend(in : slots[0])
    for (int i = 0; i < WIDTH; i++)
      after += slots[i];
#pragma omp taskwait
  }
  CHECK_EQ(before, 1);
  CHECK_EQ(after, step(1, 10) + 10 * (WIDTH - 1));
}

PACED_CASE(inoutset_and_mutexinoutset_follow_each_other) {
  unsigned slots[2] = {0}, sum = 0;
#pragma omp target data map(slots, sum)
  {
    for (int round = 0; round < 2; round++) {
      for (int i = 0; i < 2; i++) {
#pragma omp target map(slots, sum) nowait depend(inoutset : sum)
        slow_step(&slots[i], sum + 1, i == 0 ? delay : SHORT);
      }
      for (int i = 0; i < 2; i++) {
#pragma omp target map(slots, sum) nowait depend(mutexinoutset : sum)
        {
          linger(i == 0 ? delay : SHORT);
          sum += slots[i];
        }
      }
    }
#pragma omp taskwait
  }
  CHECK_EQ(sum, 2 + 2 * step(1, 3));
}

PACED_CASE(all_memory_follows_and_precedes_every_dependence) {
  unsigned values[4] = {0};
#pragma omp target data map(values)
  {
    device_step(&values[0], 1, delay);
#pragma omp target map(values) nowait depend(in : values[1])
    slow_step(&values[1], 1, delay);
#pragma omp target map(values) nowait depend(inoutset : values[2])
    slow_step(&values[2], 1, delay);
#pragma omp target map(values) nowait depend(out : omp_all_memory)
    {
      values[3] = 1;
      for (int i = 0; i < 4; i++)
        slow_step(&values[i], 2, delay / 4);
    }
#pragma omp target map(values) nowait depend(inout : omp_all_memory)
    for (int i = 0; i < 4; i++)
      slow_step(&values[i], 3, delay / 4);
    /* No earlier task named the last of these addresses. */
    device_step(&values[0], 4, SHORT);
#pragma omp target map(values) nowait depend(in : values[3])
    values[3] = step(values[3], 4);
#pragma omp taskwait
  }
  for (int i = 0; i < 4; i++)
    CHECK_EQ(values[i], after_steps(i % 3 == 0 ? 4 : 3));
}

PACED_CASE(depend_objects_are_read_at_creation) {
  unsigned value = 0, seen = 0;
  omp_depend_t object;
#pragma omp depobj(object) depend(inout : value)
#pragma omp target data map(value)
  {
#pragma omp target map(value) nowait depend(depobj : object)
    slow_step(&value, 1, delay);
    device_step(&value, 2, SHORT);
#pragma omp depobj(object) update(in)
#pragma omp target map(value, seen) nowait depend(depobj : object)
    {
      linger(delay);
      seen = value;
    }
#pragma omp depobj(object) destroy
    device_step(&value, 3, SHORT);
#pragma omp taskwait
  }
  CHECK_EQ(seen, after_steps(2));
  CHECK_EQ(value, after_steps(3));
}

PACED_CASE(iterators_name_many_addresses_or_none) {
  enum { MANY = 300 };
  unsigned values[MANY] = {0};
  int none = 0;
#pragma omp target data map(values)
  {
    for (int i = 0; i < MANY; i++)
      device_step(&values[i], 1, i % 149 == 1 ? delay : SHORT);
#pragma omp target map(values) nowait depend(iterator(int j = 0 : MANY), inout : values[j])
    for (int i = 0; i < MANY; i++)
      slow_step(&values[i], 2, i == 0 ? delay : SHORT);
    for (int i = MANY - 1; i >= 0; i--)
      device_step(&values[i], 3, SHORT);
#pragma omp target map(none) nowait depend(iterator(int j = 0 : none), in : values[j])
    none = 1;
#pragma omp taskwait
  }
  for (int i = 0; i < MANY; i++)
    CHECK_EQ(values[i], after_steps(3));
  CHECK_EQ(none, 1);
}

PACED_CASE(an_address_named_twice_counts_as_the_stronger) {
  unsigned value = 0, seen = 0, *alias = &value;
#pragma omp target data map(value)
  {
#pragma omp target map(value) nowait depend(in : value) depend(out : alias[0])
    slow_step(&value, 1, delay);
#pragma omp target map(value) nowait depend(inoutset : value) depend(in : alias[0])
    slow_step(&value, 2, delay);
#pragma omp target map(value) nowait depend(mutexinoutset : value) depend(in : alias[0])
    slow_step(&value, 3, delay);
#pragma omp target map(value, seen) nowait depend(in : value, alias[0])
    seen = value;
#pragma omp taskwait
  }
  CHECK_EQ(seen, after_steps(3));
}

CONTEXT_CASE(enter_update_and_exit_are_links_of_a_chain) {
  unsigned value = 0, halfway = 0;
#pragma omp target enter data map(to : value) nowait depend(out : value)
  device_step(&value, 1, delay);
#pragma omp target update from(value) nowait depend(inout : value)
#pragma omp task shared(value, halfway) depend(inout : value)
  {
    halfway = value;
    slow_step(&value, 2, delay);
  }
#pragma omp target update to(value) nowait depend(inout : value)
  device_step(&value, 3, SHORT);
#pragma omp target exit data map(from : value) nowait depend(inout : value)
#pragma omp taskwait
  CHECK_EQ(halfway, after_steps(1));
  CHECK_EQ(value, after_steps(3));
  CHECK(!is_present(&value));
}

PACED_CASE(updates_carry_a_value_between_devices) {
  const int devices[2] = {omp_get_default_device(), other_device()};
  unsigned value = 0;
  for (int i = 0; i < 2; i++) {
#pragma omp target enter data device(devices[i]) map(alloc : value) nowait depend(out : value)
  }
  for (unsigned key = 1; key <= 6; key++) {
#pragma omp target update device(devices[key % 2]) to(value) nowait depend(inout : value)
    step_on(devices[key % 2], &value, key, key <= 2 ? delay : SHORT);
#pragma omp target update device(devices[key % 2]) from(value) nowait depend(inout : value)
  }
  for (int i = 0; i < 2; i++) {
#pragma omp target exit data device(devices[i]) map(release : value) nowait depend(out : value)
  }
#pragma omp taskwait
  CHECK_EQ(value, after_steps(6));
}

PACED_CASE(an_operation_with_nothing_to_do_passes_order_on) {
  unsigned value = 0, absent = 0, links[2];
#pragma omp target data map(value)
  {
    device_step(&value, 1, delay);
#pragma omp target update to(absent) nowait depend(in : value) depend(out : links[0])
#pragma omp target exit data map(release : absent) nowait depend(in : links[0])                    \
    depend(out : links[1])
#pragma omp target map(value) nowait depend(in : links[1])
    value = step(value, 2);
#pragma omp taskwait
  }
  CHECK_EQ(value, after_steps(2));
}

PACED_CASE(blocking_constructs_wait_for_their_predecessors) {
  unsigned value = 0;
  device_step(&value, 1, delay);
#pragma omp target enter data map(to : value) depend(inout : value)
  device_step(&value, 2, delay);
#pragma omp target map(value) depend(inout : value)
  value = step(value, 3);
  device_step(&value, 4, delay);
#pragma omp target update from(value) depend(in : value)
  CHECK_EQ(value, after_steps(4));
  device_step(&value, 5, delay);
#pragma omp target exit data map(from : value) depend(inout : value)
  CHECK_EQ(value, after_steps(5));
}

CASE(default_device_is_the_one_at_creation) {
  const int first = omp_get_default_device(), second = other_device();
  SKIP_UNLESS(first != second, "needs two devices");
  for (int round = 0; round < 3; round++) {
    unsigned value = 0;
    omp_event_handle_t obstacle = hold(&value);
    omp_set_default_device(second);
#pragma omp target enter data map(to : value) nowait depend(inout : value)
    omp_set_default_device(first);
    omp_fulfill_event(obstacle);
#pragma omp taskwait
    CHECK(omp_target_is_present(&value, second));
    CHECK(!omp_target_is_present(&value, first));
#pragma omp target exit data device(second) map(delete : value)
  }
}

PACED_CASE(wavefront) {
  enum { SIDE = 9 };
  unsigned grid[SIDE][SIDE], expected[SIDE][SIDE];
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      grid[i][j] = i * SIDE + j;
      expected[i][j] = i && j ? step(expected[i - 1][j], expected[i][j - 1]) : grid[i][j];
    }
#pragma omp target data map(grid)
  {
    for (int i = 1; i < SIDE; i++)
      for (int j = 1; j < SIDE; j++) {
#pragma omp target nowait depend(in : grid[i - 1][j], grid[i][j - 1]) depend(out : grid[i][j])
        {
          linger(delay / 4 * ((i * 3 + j) % 4 == 0));
          grid[i][j] = step(grid[i - 1][j], grid[i][j - 1]);
        }
      }
#pragma omp taskwait
  }
  CHECK(memcmp(grid, expected, sizeof grid) == 0);
}

CONTEXT_CASE(chain_of_teams_kernels) {
  enum { COUNT = 512 };
  unsigned values[COUNT] = {0};
#pragma omp target enter data map(to : values) nowait depend(out : values)
  for (unsigned key = 1; key <= 3; key++) {
#pragma omp target teams distribute parallel for nowait depend(inout : values)
    for (int i = 0; i < COUNT; i++)
      slow_step(&values[i], key, i == COUNT - 1 && key == 1 ? delay : SHORT);
  }
#pragma omp target exit data map(from : values) depend(inout : values)
  for (int i = 0; i < COUNT; i++)
    CHECK_EQ(values[i], after_steps(3));
}

CASE(long_interleaved_chains) {
  enum { LENGTH = 2000 };
  unsigned values[WIDTH] = {0};
#pragma omp target data map(values)
  {
    for (unsigned key = 1; key <= LENGTH; key++)
      for (unsigned i = 0; i < WIDTH; i++)
        device_step(&values[i], key, (key + 83 * i) % 500 == 0 ? SLOW : SHORT);
#pragma omp taskwait
  }
  for (int i = 0; i < WIDTH; i++)
    CHECK_EQ(values[i], after_steps(LENGTH));
}
