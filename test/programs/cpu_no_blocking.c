/* What must not wait for a running kernel. The kernel runs until the host sets a flag, which it can
 * read because a CPU device shares the address space. */
#include "steps.h"

enum { PATIENCE_SECONDS = 10 };

struct spinner {
  int started, released, gave_up;
};

/* The kernel is slow every time, so that no runtime may take it for a short one. */
static void start_spinner(struct spinner *spinner, unsigned *value) {
  *spinner = (struct spinner){0};
#pragma omp target is_device_ptr(spinner) map(value[0 : 1]) nowait depend(inout : value[0])
  {
    time_t deadline = time(NULL) + PATIENCE_SECONDS;
    __atomic_store_n(&spinner->started, 1, __ATOMIC_RELEASE);
    slow_step(value, 1, SLOW);
    while (!__atomic_load_n(&spinner->released, __ATOMIC_ACQUIRE) && !spinner->gave_up) {
      spinner->gave_up = time(NULL) > deadline;
      sched_yield();
    }
  }
}

static void release_and_wait(struct spinner *spinner) {
  __atomic_store_n(&spinner->released, 1, __ATOMIC_RELEASE);
#pragma omp taskwait
  CHECK(!spinner->gave_up);
}

static bool becomes_set(const int *flag) {
  time_t deadline = time(NULL) + PATIENCE_SECONDS;
  while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE) && time(NULL) <= deadline)
    sched_yield();
  return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

static void in_serial_code_and_teams(void (*body)(int delay)) {
  body(SLOW);
  for (int threads = 1; threads <= 2 && !failed_checks; threads++) {
#pragma omp parallel num_threads(threads)
#pragma omp single
    body(SHORT);
  }
}

#define SPINNER_CASE(name) REPEATED_CASE(name, in_serial_code_and_teams)

SPINNER_CASE(a_kernel_starts_without_any_wait) {
  struct spinner spinner;
  unsigned value = 0;
  start_spinner(&spinner, &value);
  CHECK(becomes_set(&spinner.started));
  release_and_wait(&spinner);
  CHECK_EQ(value, after_steps(1));
}

SPINNER_CASE(a_successor_starts_while_the_host_makes_no_call) {
  struct spinner spinner;
  unsigned value = 0;
  device_step(&value, 0, SLOW);
  step_on(other_device(), &value, 0, SLOW);
  start_spinner(&spinner, &value);
  CHECK(becomes_set(&spinner.started));
  release_and_wait(&spinner);
  CHECK_EQ(value, after_steps(1));
}

SPINNER_CASE(creating_successors_does_not_block) {
  struct spinner spinner;
  unsigned value = 0;
  start_spinner(&spinner, &value);
  device_step(&value, 2, SHORT);
#pragma omp target enter data map(to : value) nowait depend(inout : value)
  for (unsigned key = 3; key <= 50; key++)
    device_step(&value, key, SHORT);
#pragma omp target update from(value) nowait depend(inout : value)
#pragma omp target exit data map(release : value) nowait depend(inout : value)
  step_on(other_device(), &value, 51, SHORT);
  host_step(&value, 52, SHORT);
  device_step(&value, 53, SHORT);
  release_and_wait(&spinner);
  CHECK_EQ(value, after_steps(53));
}

SPINNER_CASE(an_explicit_parent_ends_before_its_kernel) {
  struct spinner spinner;
  unsigned value = 0;
#pragma omp taskgroup
  {
#pragma omp task shared(spinner, value)
    start_spinner(&spinner, &value);
#pragma omp taskwait
    __atomic_store_n(&spinner.released, 1, __ATOMIC_RELEASE);
  }
  CHECK(!spinner.gave_up);
  CHECK_EQ(value, after_steps(1));
}

/* The other work is on another device, for two kernels on one may share a stream. */
SPINNER_CASE(waits_for_other_work_return) {
  const int other = other_device();
  struct spinner spinner;
  unsigned spun = 0, value = 0;
  SKIP_UNLESS(other != omp_get_default_device(), "needs two devices");
  start_spinner(&spinner, &spun);
  step_on(other, &value, 1, delay);
#pragma omp target device(other) map(value) depend(inout : value)
  value = step(value, 2);
  step_on(other, &value, 3, delay);
  host_step(&value, 4, SHORT);
#pragma omp taskwait depend(in : value)
#pragma omp taskgroup
  step_on(other, &value, 5, delay);
#pragma omp parallel num_threads(2)
#pragma omp single
  step_on(other, &value, 6, delay);
  CHECK_EQ(value, after_steps(6));
  release_and_wait(&spinner);
}

SPINNER_CASE(a_host_body_does_not_stall_device_work) {
  struct spinner spinner;
  unsigned first = 0, second = 0;
  device_step(&first, 1, SLOW);
  device_step(&second, 0, 4 * SLOW);
  step_on(other_device(), &second, 0, SHORT);
  start_spinner(&spinner, &second);
  struct spinner *shared = &spinner;
#pragma omp target if (0) is_device_ptr(shared) nowait depend(in : first)
  {
    time_t deadline = time(NULL) + PATIENCE_SECONDS / 2;
    while (!__atomic_load_n(&shared->started, __ATOMIC_ACQUIRE) && !shared->gave_up)
      shared->gave_up = time(NULL) > deadline;
  }
  release_and_wait(&spinner);
  CHECK_EQ(first + second, 2);
}

static long times_asleep(pid_t thread) {
  char path[64], line[256];
  snprintf(path, sizeof path, "/proc/self/task/%d/status", thread);
  FILE *status = fopen(path, "r");
  long count = -1;
  while (status && count < 0 && fgets(line, sizeof line, status))
    if (strncmp(line, "voluntary_ctxt_switches:", 24) == 0)
      count = strtol(line + 24, NULL, 10);
  if (status)
    fclose(status);
  return count;
}

/* Left to libomp, it would spin and then go to sleep once. */
CASE(an_idle_thread_naps_while_a_kernel_runs) {
  enum { NAPS = 20 };
  SKIP_UNLESS(!getenv("OMP_NUM_THREADS") && !getenv("OMP_WAIT_POLICY"), "libomp's waits are set");
  struct spinner spinner;
  unsigned value = 0;
  pid_t threads[2];
  start_spinner(&spinner, &value); /* a kernel's first run might need libomp's threads */
  release_and_wait(&spinner);
#pragma omp parallel num_threads(2)
  {
    threads[omp_get_thread_num()] = gettid();
#pragma omp barrier
#pragma omp master
    {
      long before = times_asleep(threads[1]);
      time_t deadline = time(NULL) + PATIENCE_SECONDS / 2;
      start_spinner(&spinner, &value);
      while (times_asleep(threads[1]) < before + NAPS && time(NULL) <= deadline)
        usleep(100);
      CHECK(times_asleep(threads[1]) >= before + NAPS);
      release_and_wait(&spinner);
    }
  }
}

static bool is_among(pid_t thread, const pid_t *threads, int count) {
  for (int i = 0; i < count; i++)
    if (threads[i] == thread)
      return true;
  return false;
}

CASE(a_full_team_runs_the_long_kernels_behind_its_host_tasks) {
  enum { TEAM = 16, KERNELS = 8 }; /* no CPU device has more streams */
  SKIP_UNLESS(!getenv("SLUICE_POLICY") && !getenv("SLUICE_TRACE") && !getenv("SLUICE_STREAMS"),
              "a policy or a trace keeps kernels on the streams");
  pid_t team[TEAM], ran_on[KERNELS];
  int created = 0;
#pragma omp parallel num_threads(TEAM)
  {
    team[omp_get_thread_num()] = gettid();
#pragma omp single
    {
#pragma omp task depend(out : created) shared(created)
      becomes_set(&created);
      for (pid_t *thread = ran_on; thread < ran_on + KERNELS; thread++) {
#pragma omp target nowait depend(in : created) map(from : thread[0 : 1])
        {
          linger(SLOW);
          *thread = gettid();
        }
      }
      __atomic_store_n(&created, 1, __ATOMIC_RELEASE);
#pragma omp taskwait
    }
  }
  for (int kernel = 0; kernel < KERNELS; kernel++)
    CHECK(is_among(ran_on[kernel], team, TEAM));
}
