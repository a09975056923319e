/* The child of a fork either works or ends with one message. The parent notices nothing. */
#include "../child.h"
#include "../footprint.h"
#include "../pending_work.h"

enum { LONG = 100 * SLOW };

/* `body` runs in the child, which then calls exit. */
static void run_forked(struct outcome *outcome, void (*body)(void)) {
  int status = 0, err = memfd_create("err", MFD_CLOEXEC);
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    alarm(CHILD_SECONDS / 2);
    dup2(err, STDERR_FILENO);
    body();
    exit(failed_checks ? 2 : 0);
  }
  if (child < 0 || waitpid(child, &status, 0) != child)
    abort();
  outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  outcome->out[0] = 0;
  read_and_close(err, outcome->err, sizeof outcome->err);
}

static bool is_one_message(const char *text, const char *about) {
  return strstr(text, "sluice: ") == text && strstr(text, about) &&
         strchr(text, '\n') == text + strlen(text) - 1;
}

static void check_works(void (*body)(void)) {
  struct outcome outcome;
  run_forked(&outcome, body);
  if (!CHECK(outcome.status == 0 && !outcome.err[0]))
    show_outcome(&outcome);
}

static void check_refused(void (*body)(void), const char *about) {
  struct outcome outcome;
  run_forked(&outcome, body);
  if (!CHECK(outcome.status == 1 && is_one_message(outcome.err, about)))
    show_outcome(&outcome);
}

/* A GPU's driver cannot be used in the child of a process that has opened it. */
static void check_works_on_cpu(void (*body)(void)) {
  if (device_is_gpu())
    check_refused(body, "fork");
  else
    check_works(body);
}

static void offload_in_every_shape(void) {
  struct work work;
  CHECK(regions_run_on_a_device());
  for (int shape = 0; shape < SHAPES; shape++) {
    start_work(&work, shape, SLOW);
#pragma omp barrier
    finish_work(&work);
  }
}

static void do_nothing(void) {}

#define FORKING_CASE(name)                                                                         \
  CASE(name) {                                                                                     \
    CHECK_CHILD(#name "_child", "OMP_TARGET_OFFLOAD=mandatory");                                   \
  }                                                                                                \
  CHILD(name##_child)

FORKING_CASE(before_the_first_offload) {
  check_works(offload_in_every_shape);
  offload_in_every_shape();
}

static void offload_and_fork_again(void) {
  offload_in_every_shape();
  check_works(offload_in_every_shape);
}

FORKING_CASE(after_finished_work) {
  offload_in_every_shape();
  check_works(do_nothing);
  check_works_on_cpu(offload_and_fork_again);
  offload_in_every_shape();
}

/* These waits leave the parent's books on its tasks as they are. */
FORKING_CASE(after_waits_for_single_tasks) {
  unsigned left = 0, right = 0;
#pragma omp taskgroup
  {
    device_step(&left, 1, SLOW);
    host_step(&left, 2, SHORT);
  }
  device_step(&left, 3, SLOW);
  step_on(other_device(), &right, 1, SLOW);
#pragma omp target nowait depend(in : right) depend(inout : left)
  linger(SLOW);
#pragma omp taskwait depend(in : left)
  check_works_on_cpu(offload_in_every_shape);
}

static unsigned kept;

static void take_second_step(void) {
  device_step(&kept, 2, SLOW);
#pragma omp target exit data map(from : kept) depend(inout : kept)
  CHECK_EQ(kept, after_steps(2));
}

FORKING_CASE(the_child_has_its_own_copy_of_device_data) {
#pragma omp target enter data map(to : kept)
  device_step(&kept, 1, SLOW);
#pragma omp taskwait
  check_works_on_cpu(take_second_step);
  take_second_step();
}

static void wait_for_tasks(void) {
#pragma omp taskwait
}

static void use_the_host_only(void) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads++;
  CHECK_EQ(threads, 2);
}

static void run_another_program(void) {
  execlp("true", "true", (char *)NULL);
  abort();
}

static void offload_and_block(void) {
  CHECK(regions_run_on_a_device());
}

/* Their results will never arrive in the child, so its wait must not say that they have. */
FORKING_CASE(with_tasks_pending) {
  for (int orphaned = 0; orphaned < 2; orphaned++) {
    unsigned running = 0, held = 0;
    omp_event_handle_t obstacle;
    snprintf(case_stage, sizeof case_stage, "(orphaned %d)", orphaned);
    if (orphaned) {
#pragma omp task shared(obstacle, held)
      {
        obstacle = hold(&held);
        device_step(&held, 1, SHORT);
      }
    } else {
      obstacle = hold(&held);
      device_step(&held, 1, SHORT);
    }
    device_step(&running, 1, LONG);
    check_works_on_cpu(offload_and_block);
    check_refused(wait_for_tasks, "fork");
    check_works(do_nothing);
    check_works(use_the_host_only);
    check_works(run_another_program);
    CHECK_EQ(system("exit 3"), 3 << 8); /* NOLINT(cert-env33-c) */
    omp_fulfill_event(obstacle);
#pragma omp barrier
    CHECK(running == 1 && held == 1);
  }
}

static bool stopping;
static int rounds;

static void *offload_until_stopped(void *unused) {
  unsigned value = 0;
  while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
    for (int i = 0; i < 50; i++)
      device_step(&value, 1, i % 10 ? SHORT : SLOW);
    host_step(&value, 1, SHORT);
    (void)is_present(&value);
#pragma omp taskwait
    __atomic_fetch_add(&rounds, 1, __ATOMIC_RELAXED);
  }
  return unused;
}

static void check_works_or_is_refused(void (*body)(void)) {
  struct outcome outcome;
  run_forked(&outcome, body);
  if (!CHECK(outcome.status == 1 ? is_one_message(outcome.err, "fork")
                                 : outcome.status == 0 && !outcome.err[0]))
    show_outcome(&outcome);
}

FORKING_CASE(while_other_threads_offload) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, offload_until_stopped, NULL))
      abort();
  while (__atomic_load_n(&rounds, __ATOMIC_RELAXED) < 2)
    sleep_microseconds(1000);
  for (int round = 0; round < 10 && !failed_checks; round++) {
    check_works_or_is_refused(offload_in_every_shape);
    check_works(do_nothing);
    check_works(run_another_program);
  }
  __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
}

static void *run_long_kernel(void *resident) {
  unsigned own = 0;
  device_step(resident ? resident : &own, 1, 4 * LONG);
  __atomic_store_n(&rounds, 1, __ATOMIC_RELEASE);
#pragma omp taskwait
  return NULL;
}

static pthread_t start_long_kernel_elsewhere(unsigned *resident) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_long_kernel, resident))
    abort();
  while (!__atomic_load_n(&rounds, __ATOMIC_ACQUIRE))
    sleep_microseconds(100);
  return thread;
}

FORKING_CASE(beside_a_kernel_of_another_thread) {
  pthread_t thread = start_long_kernel_elsewhere(NULL);
  check_works_on_cpu(offload_in_every_shape);
  pthread_join(thread, NULL);
}

/* The child must never see the data as it was before that kernel. */
FORKING_CASE(while_device_data_is_changing) {
#pragma omp target enter data map(to : kept)
  pthread_t thread = start_long_kernel_elsewhere(&kept);
  check_works_or_is_refused(take_second_step);
  pthread_join(thread, NULL);
  take_second_step();
}

static void offload_or_fall_back(void) {
  unsigned value = 0;
  device_step(&value, 1, SHORT);
  host_step(&value, 2, SHORT);
  device_step(&value, 3, SLOW);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(3));
}

CHILD(fork_and_fall_back) {
  struct outcome outcome;
  offload_or_fall_back();
  run_forked(&outcome, offload_or_fall_back);
  if (!CHECK(outcome.status == 0 &&
             (device_is_gpu() ? is_one_message(outcome.err, "on the host") : !outcome.err[0])))
    show_outcome(&outcome);
}

CASE(by_default_the_host_stands_in_for_a_gpu) {
  CHECK_CHILD("fork_and_fall_back", "OMP_TARGET_OFFLOAD=default");
}
