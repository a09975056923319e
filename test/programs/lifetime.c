/* Target tasks that are pending when a thread or the program ends, pauses or cancels. */
#include "child.h"
#include "pending_work.h"

#include <fcntl.h>
#include <sys/resource.h>

/* Long enough to be still running when its creator has gone. */
enum { LONG = 10 * SLOW };

static struct work work;

static void *start_work_and_end(void *shape) {
  start_work(&work, *(int *)shape, LONG);
  return NULL;
}

CASE(thread_exit_covers_its_tasks) {
  for (int shape = 0; shape < SHAPES; shape++) {
    snprintf(case_stage, sizeof case_stage, "(shape %d)", shape);
    on_threads(1, start_work_and_end, &shape);
    finish_work(&work);
  }
}

static void *make_one_step(void *total) {
  unsigned value = 0;
  device_step(&value, 1, SHORT);
#pragma omp taskwait
  __atomic_fetch_add((unsigned *)total, value, __ATOMIC_RELAXED);
  return NULL;
}

CASE(threads_come_and_go_beside_a_held_task) {
  unsigned total = 0, held = 0;
  omp_event_handle_t obstacle = hold(&held);
  device_step(&held, 1, SHORT);
  for (int round = 0; round < 30; round++)
    on_threads(3, make_one_step, &total);
  CHECK_EQ(total, 90);
  CHECK_EQ(held, 0);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(held, 1);
}

/* The work of all shapes lives in a file, where the parent finds it after the child has gone. */
static struct work *map_works(int file) {
  void *works = mmap(NULL, SHAPES * sizeof work, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (works == MAP_FAILED)
    abort();
  return works;
}

CHILD(return_with_work_pending) {
  struct work *works = map_works(open(getenv("WORK_FILE") ?: "", O_RDWR));
  for (int shape = 0; shape < SHAPES; shape++)
    if (number_from_environment("SHAPE_MASK", 0) & (1 << shape))
      start_work(&works[shape], shape, LONG);
}

static void check_program_exit(int shape_mask) {
  char file_setting[64], mask_setting[32];
  int file = memfd_create("works", 0);
  if (!CHECK(file >= 0 && ftruncate(file, SHAPES * sizeof work) == 0))
    return;
  snprintf(file_setting, sizeof file_setting, "WORK_FILE=/proc/%d/fd/%d", getpid(), file);
  snprintf(mask_setting, sizeof mask_setting, "SHAPE_MASK=%d", shape_mask);
  CHECK_CHILD("return_with_work_pending", file_setting, mask_setting);
  struct work *works = map_works(file);
  for (int shape = 0; shape < SHAPES; shape++) {
    snprintf(case_stage, sizeof case_stage, "(shape %d)", shape);
    CHECK_EQ(is_done(&works[shape]), (shape_mask >> shape) & 1);
  }
  munmap(works, SHAPES * sizeof work);
  close(file);
}

static int with_and_without_parent(int shape) {
  return 1 << shape | 1 << (shape | ORPHANED);
}

CASE(program_exit_covers_target_tasks) {
  check_program_exit(1 << 0);
  check_program_exit(1 << ORPHANED);
}

CASE(program_exit_covers_host_successors) {
  check_program_exit(with_and_without_parent(WITH_HOST_SUCCESSOR));
}

CASE(program_exit_covers_tasks_behind_a_detached_task) {
  check_program_exit(with_and_without_parent(WITH_DETACHED_PREDECESSOR) |
                     with_and_without_parent(WITH_DETACHED_PREDECESSOR | WITH_HOST_SUCCESSOR));
}

static void offload_while_exiting(void) {
  start_work(&work, WITH_HOST_SUCCESSOR, SLOW);
#pragma omp taskwait
  if (!is_done(&work) || !regions_run_on_a_device())
    _exit(1);
}

CHILD(offload_from_an_exit_handler) {
  CHECK(atexit(offload_while_exiting) == 0);
  CHECK(regions_run_on_a_device());
}

CASE(exit_handlers_can_offload) {
  CHECK_CHILD("offload_from_an_exit_handler", "OMP_TARGET_OFFLOAD=mandatory");
}

/* A pause may be refused. If it is granted, nothing may be left running. */
CHILD(pause_with_work_pending) {
  omp_pause_resource_t kind = number_from_environment("PAUSE_KIND", 0);
  for (int shape = 0; shape < SHAPES; shape++) {
    snprintf(case_stage, sizeof case_stage, "(shape %d)", shape);
    start_work(&work, shape, LONG);
    if (omp_pause_resource_all(kind) != 0) {
#pragma omp barrier
    }
    finish_work(&work);
  }
  CHECK(regions_run_on_a_device());
}

CASE(soft_pause_covers_pending_tasks) {
  CHECK_CHILD("pause_with_work_pending", "PAUSE_KIND=1");
}

CASE(hard_pause_covers_pending_tasks) {
  CHECK_CHILD("pause_with_work_pending", "PAUSE_KIND=2");
}

CASE(soft_pause_keeps_device_data) {
  unsigned value = 0;
#pragma omp target enter data map(to : value)
  device_step(&value, 1, SHORT);
#pragma omp taskwait
  omp_pause_resource(omp_pause_soft, omp_get_default_device());
  device_step(&value, 2, SHORT);
#pragma omp target exit data map(from : value) depend(inout : value)
  CHECK_EQ(value, after_steps(2));
}

/* Cancelled tasks may be discarded, so any of the steps may be missing. Those that ran must have
 * run in order, and nothing may be left running or mapped. */
enum { CANCELLED_STEPS = 6 };

static void start_cancellable_steps(unsigned *value, int delay) {
  for (unsigned key = 1; key <= CANCELLED_STEPS; key += 2) {
    device_step(value, key, delay);
    host_step(value, key + 1, SHORT);
  }
}

static void check_cancelled_steps(const unsigned *value) {
  bool possible = false;
  for (unsigned ran = 0; ran < 1U << CANCELLED_STEPS; ran++) {
    unsigned result = 0;
    for (unsigned key = 1; key <= CANCELLED_STEPS; key++)
      result = ran >> (key - 1) & 1 ? step(result, key) : result;
    possible |= result == *value;
  }
  CHECK(possible);
  CHECK(!is_present(value));
}

static void cancel_a_taskgroup(int delay) {
  unsigned earlier = 0, later = 0;
#pragma omp taskgroup
  {
    start_cancellable_steps(&earlier, delay);
#pragma omp task if (0)
    {
#pragma omp cancel taskgroup
    }
    start_cancellable_steps(&later, delay);
  }
  check_cancelled_steps(&earlier);
  check_cancelled_steps(&later);
  /* The same address still orders tasks that are not cancelled. */
  later = 0;
  start_cancellable_steps(&later, SHORT);
#pragma omp taskwait
  CHECK_EQ(later, after_steps(CANCELLED_STEPS));
}

CHILD(cancel_taskgroups) {
  CHECK(omp_get_cancellation());
  at_every_pace(cancel_a_taskgroup);
  for (int threads = 1; threads <= 3; threads++) {
#pragma omp parallel num_threads(threads)
#pragma omp single
    at_every_pace(cancel_a_taskgroup);
  }
}

static void cancel_a_region(int delay) {
  for (int threads = 1; threads <= 3; threads++) {
    unsigned values[3] = {0};
#pragma omp parallel num_threads(threads)
    {
      start_cancellable_steps(&values[omp_get_thread_num()], delay);
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
    }
    for (int i = 0; i < threads; i++)
      check_cancelled_steps(&values[i]);
  }
}

CHILD(cancel_regions) {
  CHECK(omp_get_cancellation());
  at_every_pace(cancel_a_region);
  CHECK(regions_run_on_a_device());
}

CASE(cancelled_taskgroup_ends) {
  CHECK_CHILD("cancel_taskgroups", "OMP_CANCELLATION=true");
}

CASE(cancelled_region_ends) {
  CHECK_CHILD("cancel_regions", "OMP_CANCELLATION=true");
}

static long cpu_microseconds(const struct rusage *usage) {
  return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 + usage->ru_utime.tv_usec +
         usage->ru_stime.tv_usec;
}

/* One spinning thread would use the whole span, and one polling each millisecond would be switched
 * 300 times. A GPU driver's own threads wake a few times. */
static void check_idle(void) {
  enum { SPAN = 300000 };
  struct rusage before, after;
  sleep_microseconds(SPAN / 3);
  getrusage(RUSAGE_SELF, &before);
  sleep_microseconds(SPAN);
  getrusage(RUSAGE_SELF, &after);
  CHECK(cpu_microseconds(&after) - cpu_microseconds(&before) < SPAN / 10);
  CHECK(after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw < 60);
}

CHILD(sleep_after_work) {
  start_work(&work, WITH_HOST_SUCCESSOR, SLOW);
#pragma omp taskwait
  finish_work(&work);
  omp_event_handle_t obstacle = hold(&work.value);
  device_step(&work.value, 4, SHORT);
  check_idle();
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(work.value, after_steps(4));
}

CASE(idle_runtime_uses_no_cpu) {
  CHECK_CHILD("sleep_after_work", "OMP_TARGET_OFFLOAD=mandatory");
}

CHILD(start_with_a_host_task) {
  CHECK(omp_get_num_devices() > 0); /* the settings are read here */
  unsigned value = 0;
  omp_event_handle_t obstacle = hold(&value);
  device_step(&value, 1, SHORT);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(1));
}

CASE(watchdog_allows_a_host_task_before_the_first_operation) {
  CHECK_CHILD("start_with_a_host_task", "SLUICE_WATCHDOG=5min");
}
