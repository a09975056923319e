/* What can go wrong when a task's body runs on the host before its predecessors have finished on
 * the device. Each case has constructs of its own, so its first round meets them for the first
 * time, as straight-line code does, and later rounds meet them as a loop does. Those between tasks
 * that share data are in hazards_sharing.c. */
#include "arrays.h"
#include "child.h"
#include "steps.h"

static unsigned large[LARGE];
static volatile int never;

static void increment_all(unsigned *values, int count, int delay) {
#pragma omp target teams distribute parallel for map(values[0 : count]) nowait depend(             \
        inout : values[0])
  for (int i = 0; i < count; i++) {
    if (i == count - 1)
      linger(delay);
    values[i]++;
  }
}

/* Hazard: the body is not device work. */

PACED_CASE(host_body_under_if_false_waits_for_completion) {
  unsigned value = 0;
  device_step(&value, 1, delay);
#pragma omp target if (never) map(value) nowait depend(inout : value)
  slow_step(&value, omp_is_initial_device() ? 2 : 0, delay);
  device_step(&value, 3, delay);
#pragma omp target if (0) map(value) nowait depend(inout : value)
  value = step(value, 4);
  device_step(&value, 5, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(5));
}

PACED_CASE(host_body_of_a_construct_that_has_run_on_the_device) {
  unsigned value = 0;
  for (unsigned key = 1; key <= 6; key++) {
    int offload = key % 3 != 0;
#pragma omp target if (offload) map(value) nowait depend(inout : value)
    slow_step(&value, omp_is_initial_device() == !offload ? key : 0, offload ? delay : SHORT);
  }
#pragma omp taskwait
  CHECK_EQ(value, after_steps(6));
}

PACED_CASE(host_body_with_the_host_as_device) {
  const int host = omp_get_initial_device(), device = omp_get_default_device();
  unsigned value = 0;
  for (unsigned key = 1; key <= 6; key++)
    step_on(key % 3 ? device : host, &value, key, delay);
  step_on(device, &value, 7, delay);
  omp_set_default_device(host);
#pragma omp target map(value) nowait depend(inout : value)
  value = step(value, omp_is_initial_device() ? 8 : 0);
  omp_set_default_device(device);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(8));
}

PACED_CASE(host_body_of_a_data_construct_passes_order_on) {
  unsigned value = 0, link;
  device_step(&value, 1, delay);
#pragma omp target update device(omp_get_initial_device()) to(value) nowait depend(in : value)     \
    depend(out : link)
#pragma omp taskwait depend(in : link)
  CHECK_EQ(value, after_steps(1));
}

CHILD(steps_behind_an_obstacle) {
  CHECK(!regions_run_on_a_device());
  for (int round = 0; round < 3; round++) {
    unsigned value = 0;
    omp_event_handle_t obstacle = hold(&value);
    device_step(&value, 2, SLOW);
    device_step(&value, 3, SHORT);
    give_time_to_misbehave(SLOW);
    value = step(value, 1);
    omp_fulfill_event(obstacle);
#pragma omp taskwait
    CHECK_EQ(value, after_steps(3));
  }
}

CASE(host_body_with_offload_disabled) {
  CHECK_CHILD("steps_behind_an_obstacle", "OMP_TARGET_OFFLOAD=disabled");
}

/* Hazard: a copy to the device reads host memory that a pending copy back writes. */

static void update_from_then_to(unsigned *values, int count, int delay) {
  fill(values, count, 0);
#pragma omp target data map(values[0 : count])
  {
    increment_all(values, count, delay);
#pragma omp target update from(values[0 : count]) nowait depend(inout : values[0])
#pragma omp target update to(values[0 : count]) nowait depend(inout : values[0])
#pragma omp taskwait
  }
  CHECK_EQ(count_wrong(values, count, 1), 0);
}

PACED_CASE(upload_after_update_from) {
  update_from_then_to(large, SMALL, delay);
}

CASE(upload_after_a_large_update_from) {
  update_from_then_to(large, LARGE, SLOW);
  update_from_then_to(large, LARGE, SHORT);
}

PACED_CASE(upload_overlaps_part_of_a_copy_back_two_tasks_earlier) {
  unsigned values[SMALL], links[2];
  int wrong = -1;
  fill(values, SMALL, 0);
  increment_all(values, SMALL, delay);
#pragma omp target nowait depend(in : values[0]) depend(out : links[0])
  {
  }
#pragma omp target map(to : values[8 : 16]) map(from : wrong) nowait depend(in : links[0])
  wrong = count_wrong(&values[8], 16, 9);
#pragma omp taskwait
  CHECK_EQ(wrong, 0);
}

PACED_CASE(upload_to_another_device_after_update_from) {
  unsigned value = 0, seen = 0;
#pragma omp target data map(value)
  {
    device_step(&value, 1, delay);
#pragma omp target update from(value) nowait depend(inout : value)
#pragma omp target device(other_device()) map(always, to : value) map(from : seen)                 \
    nowait depend(in : value)
    seen = value;
#pragma omp taskwait
  }
  CHECK_EQ(seen, after_steps(1));
}

PACED_CASE(upload_is_not_overtaken_by_a_later_copy_back) {
  unsigned value = 1, seen = 0, first = 0;
  device_step(&first, 1, delay);
#pragma omp target map(to : value) map(from : seen) nowait depend(in : first, value)
  seen = value;
#pragma omp target device(other_device()) map(from : value) nowait depend(out : value)
  value = 2;
#pragma omp taskwait
  CHECK_EQ(seen, 1);
  CHECK_EQ(value, 2);
}

/* Hazard: the body itself reads host memory that a predecessor writes. */

struct list {
  unsigned count;
  unsigned *items;
};
#pragma omp declare mapper(struct list l) map(l, l.items[0 : l.count])
#pragma omp declare mapper(items_only : struct list l) map(l.items, l.items[0 : l.count])

/* The size is not itself copied, so only the mapper reads it. */
PACED_CASE(body_reads_a_size_in_a_mapper) {
  unsigned items[SMALL];
  struct list list = {1, items};
  fill(items, SMALL, 5);
  device_step(&list.count, SMALL - step(1, 0), delay);
#pragma omp target enter data map(mapper(items_only), to : list) nowait depend(in : list.count)
#pragma omp taskwait
  if (CHECK(list.count == SMALL && is_present(&items[SMALL - 1])))
    memset(items, 0, sizeof items);
  else
    list.count = 1;
#pragma omp target exit data map(mapper(items_only), from : list)
  CHECK_EQ(count_wrong(items, SMALL, 5), 0);
}

#pragma omp declare mapper(only_items : struct list l) map(l.items[0 : l.count])

/* The size is not uploaded, so nothing but the mapper reads it. */
PACED_CASE(body_reads_a_size_that_only_a_mapper_uses) {
  unsigned items[SMALL] = {0};
  struct list list = {1, items};
  device_step(&list.count, SMALL - step(1, 0), delay);
#pragma omp target enter data map(mapper(only_items), to : list) nowait depend(in : list.count)
#pragma omp taskwait
  CHECK(is_present(&items[SMALL - 1]));
#pragma omp target exit data map(mapper(only_items), release : list)
}

PACED_CASE(body_reads_a_size_in_a_mapper_after_a_host_task) {
  unsigned items[SMALL];
  struct list list = {0, items};
  int wrong = -1;
  fill(items, SMALL, 5);
  omp_event_handle_t obstacle = hold(&list.count);
  host_step(&list.count, SMALL, delay);
#pragma omp target enter data map(to : list) nowait depend(inout : list.count)
#pragma omp target map(from : wrong) map(alloc : list) nowait depend(inout : list.count)
  wrong = count_wrong(list.items, SMALL, 5);
#pragma omp target exit data map(release : list) nowait depend(inout : list.count)
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(wrong, 0);
  CHECK(!is_present(items));
}

PACED_CASE(body_reads_a_pointer_to_attach) {
  unsigned first = 1, second = 2, seen = 0;
  struct list list = {1, &first};
  /* The pointer travels as plain bytes, so it comes back as the kernel wrote it. */
  unsigned *wanted = &second;
  unsigned char *bytes = (unsigned char *)&list.items, wanted_bytes[sizeof wanted];
  memcpy(wanted_bytes, (void *)&wanted, sizeof wanted);
#pragma omp target map(from : bytes[0 : sizeof wanted]) nowait depend(out : list)
  {
    linger(delay);
    for (size_t i = 0; i < sizeof wanted_bytes; i++)
      bytes[i] = wanted_bytes[i];
  }
#pragma omp target map(to : list) map(from : seen) nowait depend(in : list)
  seen = list.items[0];
#pragma omp taskwait
  CHECK_EQ(seen, 2);
}

/* The pointer is not uploaded, so nothing but the attachment reads it. */
PACED_CASE(body_reads_a_pointer_that_only_the_attachment_uses) {
  unsigned items[4] = {10, 11, 12, 13}, seen = 0, *wanted = &items[2];
  struct {
    unsigned *items;
  } holder = {items};
  unsigned char *bytes = (unsigned char *)&holder, wanted_bytes[sizeof wanted];
  memcpy(wanted_bytes, (void *)&wanted, sizeof wanted);
  /* The section is worked out when the construct is met, which the obstacle keeps early. */
  omp_event_handle_t obstacle = hold(&holder);
#pragma omp target map(from : bytes[0 : sizeof wanted]) nowait depend(out : holder)
  {
    linger(delay);
    for (size_t i = 0; i < sizeof wanted_bytes; i++)
      bytes[i] = wanted_bytes[i];
  }
#pragma omp target map(to : holder.items[0 : 4]) map(from : seen) nowait depend(in : holder)
  seen = holder.items[0];
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(seen, 12);
}

PACED_CASE(body_reads_a_mapped_scalar_late_and_a_firstprivate_one_early) {
  unsigned value = 0, early = 1, late = 1;
  omp_event_handle_t obstacle = hold(&value);
  device_step(&value, 1, delay);
#pragma omp target firstprivate(value) map(from : early) nowait depend(in : value)
  early = value + 10;
#pragma omp target map(to : value) map(from : late) nowait depend(in : value)
  late = value + 10;
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(early, 10);
  CHECK_EQ(late, 11);
}

/* Hazard: the host-side tail of an operation is still to run. */

CASE(tail_copies_staged_data_before_a_host_successor) {
  for (int round = 0; round < 3; round++) {
    fill(large, LARGE, round);
    increment_all(large, LARGE, SHORT);
#pragma omp task depend(in : large[0])
    CHECK_EQ(count_wrong(large, LARGE, round + 1), 0);
#pragma omp taskwait
  }
}

struct holder {
  unsigned *items;
  unsigned total;
};

PACED_CASE(tail_restores_attached_pointers_before_any_successor) {
  unsigned items[SMALL], seen = 0;
  struct holder holder = {items, 0};
  fill(items, SMALL, 1);
#pragma omp target enter data map(to : holder, holder.items[0 : SMALL])
#pragma omp target map(holder) nowait depend(inout : holder)
  slow_step(&holder.total, holder.items[0], delay);
#pragma omp target update from(holder) nowait depend(inout : holder)
#pragma omp task shared(holder, items) depend(in : holder)
  CHECK(holder.items == items && holder.total == 1);
  /* The device's copy must be attached still, or again. */
#pragma omp target update to(holder) nowait depend(inout : holder)
#pragma omp target map(holder, seen) nowait depend(inout : holder)
  seen = holder.items[0]++;
#pragma omp target exit data map(from : holder, items) depend(inout : holder)
  CHECK(holder.items == items);
  CHECK_EQ(seen, 1);
  CHECK_EQ(items[0], 2);
}

PACED_CASE(tail_unmaps_before_a_host_successor) {
  unsigned value = 0;
#pragma omp target map(value) nowait depend(out : value)
  slow_step(&value, 1, delay);
#pragma omp task shared(value) depend(in : value)
  CHECK(value == 1 && !is_present(&value));
#pragma omp taskwait
}

CASE(tail_of_an_upload_has_read_its_source_before_a_host_successor) {
  for (int round = 0; round < 3; round++) {
    unsigned first = 0;
    fill(large, LARGE, round);
    device_step(&first, 1, SLOW);
#pragma omp target enter data map(to : large) nowait depend(in : first, large)
#pragma omp task depend(out : large)
    large[0] = large[LARGE - 1] = 0xdead;
#pragma omp target exit data map(from : large) depend(inout : large)
    CHECK_EQ(count_wrong(large, LARGE, round), 0);
  }
}

/* Hazard: the creator's frame has gone or changed. */

__attribute__((noinline)) static void overwrite_dead_frames(void) {
  volatile unsigned char bytes[16384];
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = 0xa5;
}

/* Runs `create` behind a slow kernel or a detached task. Its tasks must set all of `values`. */
static void outlive_frame(void (*volatile create)(unsigned *values), bool detached, int delay) {
  unsigned values[SMALL] = {0};
  omp_event_handle_t obstacle = 0;
  if (detached)
    obstacle = hold(values);
  device_step(values, 1, delay);
  create(values);
  overwrite_dead_frames();
  if (detached)
    omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(count_wrong(values, SMALL, 7), 0);
  CHECK(!is_present(values));
}

/* Run by name, each of the two meets the constructs for the first time. */
#define FRAME_CASES(name)                                                                          \
  PACED_CASE(name##_behind_a_kernel) {                                                             \
    outlive_frame(name, false, delay);                                                             \
  }                                                                                                \
  PACED_CASE(name##_behind_a_detached_task) {                                                      \
    outlive_frame(name, true, delay);                                                              \
  }

static void frame_held_a_local_pointer(unsigned *values) {
  unsigned *upper = values + SMALL / 2;
#pragma omp target enter data map(to : values[0 : SMALL]) nowait depend(inout : values[0])
#pragma omp target map(upper[0 : SMALL / 2]) nowait depend(inout : values[0])
  for (int i = 0; i < SMALL; i++)
    upper[i - SMALL / 2] = 7 + i;
#pragma omp target exit data map(from : values[0 : SMALL]) nowait depend(inout : values[0])
}
FRAME_CASES(frame_held_a_local_pointer)

static void frame_held_a_firstprivate_array(unsigned *values) {
  unsigned source[SMALL];
  fill(source, SMALL, 7);
#pragma omp target firstprivate(source) map(values[0 : SMALL]) nowait depend(inout : values[0])
  for (int i = 0; i < SMALL; i++)
    values[i] = source[i];
}
FRAME_CASES(frame_held_a_firstprivate_array)

static void frame_held_a_firstprivate_struct(unsigned *values) {
  struct {
    double scale;
    unsigned source[SMALL];
  } input = {1.0, {0}};
  fill(input.source, SMALL, 0);
#pragma omp target firstprivate(input) map(values[0 : SMALL]) nowait depend(inout : values[0])
  for (int i = 0; i < SMALL; i++)
    values[i] = input.source[i] * input.scale + 7;
}
FRAME_CASES(frame_held_a_firstprivate_struct)

static void frame_held_a_strided_section(unsigned *values) {
#pragma omp target enter data map(alloc : values[0 : SMALL]) nowait depend(inout : values[0])
#pragma omp target map(values[0 : SMALL]) nowait depend(inout : values[0])
  for (int i = 0; i < SMALL; i++)
    values[i] = 7 + i;
  unsigned(*rows)[4][SMALL / 4] = (unsigned(*)[4][SMALL / 4]) values;
#pragma omp target update from((*rows)[0 : 4][0 : SMALL / 8]) nowait depend(inout : values[0])
#pragma omp target update from((*rows)[0 : 4][SMALL / 8 : SMALL / 8]) nowait depend(               \
        inout : values[0])
#pragma omp target exit data map(release : values[0 : SMALL]) nowait depend(inout : values[0])
}
FRAME_CASES(frame_held_a_strided_section)
