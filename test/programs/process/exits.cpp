/* Offloading before and after main, and exit from places where work is still going on. */
#include "../child.h"
#include "../pending_work.h"

#include <atomic>
#include <initializer_list>
#include <thread>

enum { CHOSEN_STATUS = 42 };

static bool work_gets_done(int shape) {
  work pending;
  start_work(&pending, shape, SLOW);
#pragma omp barrier
  bool done = is_done(&pending);
  finish_work(&pending);
  return done && regions_run_on_a_device();
}

static void say(const char *words) {
  (void)!write(STDOUT_FILENO, words, strlen(words));
}

/* It owns device data from before main until after it, and leaves a task pending for main. */
static struct resident {
  bool is_wanted = getenv("WITH_STATIC_OBJECT");
  unsigned value = 0;

  resident() noexcept {
    if (!is_wanted)
      return;
    unsigned *own = &value;
    say(work_gets_done(WITH_HOST_SUCCESSOR) ? "made " : "wrong ");
#pragma omp target enter data map(to : own[0 : 1])
    device_step(own, 1, SLOW);
  }

  ~resident() {
    if (!is_wanted)
      return;
    unsigned *own = &value;
    device_step(own, 3, SLOW);
#pragma omp target exit data map(from : own[0 : 1]) depend(inout : own[0])
    say(value == after_steps(3) && work_gets_done(SHAPES - 1) ? "destroyed" : "wrong");
  }
} static_object;

CHILD(use_the_static_object) {
  device_step(&static_object.value, 2, SLOW);
}

static void check_output(const char *child, const char *setting, int status, const char *out) {
  outcome ended;
  const char *const settings[] = {setting, nullptr};
  spawn_child(&ended, child, settings);
  if (!CHECK(ended.status == status && strcmp(ended.out, out) == 0 && !ended.err[0]))
    show_outcome(&ended);
}

CASE(static_constructors_and_destructors_can_offload) {
  check_output("use_the_static_object", "WITH_STATIC_OBJECT=1", 0, "made destroyed");
}

static unsigned left_pending;

static void check_left_pending() {
#pragma omp taskwait
  say(left_pending == after_steps(2) ? "done" : "wrong");
}

static void leave_tasks_pending() {
  device_step(&left_pending, 1, SLOW);
  host_step(&left_pending, 2, SHORT);
}

CHILD(first_offload_in_an_exit_handler) {
  CHECK(atexit(check_left_pending) == 0 && atexit(leave_tasks_pending) == 0);
}

CASE(exit_handlers_can_be_the_first_to_offload) {
  check_output("first_offload_in_an_exit_handler", nullptr, 0, "done");
}

static bool offloads_too_late;

__attribute__((destructor)) static void offload_after_exit_handlers() {
  if (offloads_too_late)
    regions_run_on_a_device();
}

CHILD(offload_in_a_destructor_function) {
  offloads_too_late = regions_run_on_a_device();
}

CASE(a_destructor_function_is_told_that_it_comes_too_late) {
  outcome ended;
  const char *const settings[] = {"OMP_TARGET_OFFLOAD=mandatory", nullptr};
  spawn_child(&ended, "offload_in_a_destructor_function", settings);
  if (!CHECK(ended.status == 1 && strstr(ended.err, "offload from an atexit handler")))
    show_outcome(&ended);
}

struct thread_object {
  ~thread_object() {
    say(work_gets_done(WITH_HOST_SUCCESSOR) ? "done" : "wrong");
  }
};

/* The object is older than the runtime's record of the thread, so it is destroyed later. */
CHILD(offload_from_a_thread_local_destructor) {
  std::thread([] {
    static thread_local thread_object object;
    leave_tasks_pending();
  }).join();
  CHECK_EQ(left_pending, after_steps(2));
}

CASE(thread_local_destructors_can_offload) {
  check_output("offload_from_a_thread_local_destructor", nullptr, 0, "done");
}

static std::atomic<int> rounds;

[[noreturn]] static void offload_for_ever() {
  static std::atomic<int> threads;
  static unsigned values[8];
  static float data[8][1 << 14];
  int self = threads++;
  float *own = data[self];
  for (;; rounds++) {
    for (int i = 0; i < 20; i++) {
      device_step(&values[self], 1, i % 10 ? SHORT : SLOW);
#pragma omp target teams distribute parallel for nowait map(own[0 : 1 << 14]) depend(inout : own[0])
      for (int j = 0; j < 1 << 14; j++)
        own[j]++;
    }
    host_step(&values[self], 1, SHORT);
#pragma omp taskwait
  }
}

[[noreturn]] static void exit_after_some_rounds() {
  while (rounds < 3)
    sleep_microseconds(100);
  printf("leaving");
  exit(CHOSEN_STATUS);
}

/* Leaves the other threads time to go on after the program's images have been unregistered. */
__attribute__((destructor)) static void linger_after_exit_handlers() {
  if (rounds)
    sleep_microseconds(20000);
}

CHILD(main_exits_while_threads_offload) {
  for (int i = 0; i < 2; i++)
    std::thread(offload_for_ever).detach();
  exit_after_some_rounds();
}

CHILD(a_thread_exits_while_main_offloads) {
  std::thread(exit_after_some_rounds).detach();
  offload_for_ever();
}

CHILD(a_thread_exits_while_a_team_offloads) {
  std::thread(exit_after_some_rounds).detach();
#pragma omp parallel num_threads(2)
  offload_for_ever();
}

CHILD(main_exits_while_only_a_worker_of_another_thread_offloads) {
  std::thread([] {
#pragma omp parallel num_threads(2)
    for (;;) {
      if (omp_get_thread_num() == 1)
        rounds += regions_run_on_a_device();
      else
        pause(); /* libomp does not survive an exit beside a primary thread in its barrier */
    }
  }).detach();
  exit_after_some_rounds();
}

CHILD(main_exits_while_a_thread_only_moves_data) {
  std::thread([] {
    for (unsigned value = 0;; rounds++) {
#pragma omp target data map(value)
      value++;
    }
  }).detach();
  exit_after_some_rounds();
}

static void exit_from_team_member(int member) {
#pragma omp parallel num_threads(3)
  {
    static unsigned own;
    if (omp_get_thread_num() != member)
      offload_for_ever();
    (void)hold(&own);
    device_step(&own, 1, SHORT);
    exit_after_some_rounds();
  }
}

CHILD(the_primary_thread_exits_in_a_region) {
  exit_from_team_member(0);
}

CHILD(a_worker_exits_in_a_region) {
  exit_from_team_member(1);
}

CHILD(a_host_task_exits_between_two_kernels) {
  static unsigned value;
  rounds = 3;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    device_step(&value, 1, SLOW);
#pragma omp task depend(inout : value)
    exit_after_some_rounds();
    device_step(&value, 2, SLOW);
  }
}

static void check_exit(const char *child) {
  for (const char *setting :
       {"SLUICE_POLICY=chain", "SLUICE_POLICY=critical-path", "SLUICE_TRACE=/dev/null"}) {
    snprintf(case_stage, sizeof case_stage, "(%s, %s)", child, setting);
    check_output(child, setting, CHOSEN_STATUS, "leaving");
  }
}

CASE(exit_keeps_its_status_and_output_while_other_threads_offload) {
  check_exit("main_exits_while_threads_offload");
  check_exit("a_thread_exits_while_main_offloads");
  check_exit("a_thread_exits_while_a_team_offloads");
  check_exit("main_exits_while_only_a_worker_of_another_thread_offloads");
  check_exit("main_exits_while_a_thread_only_moves_data");
}

CASE(exit_keeps_its_status_and_output_inside_a_region) {
  check_exit("the_primary_thread_exits_in_a_region");
  check_exit("a_worker_exits_in_a_region");
  check_exit("a_host_task_exits_between_two_kernels");
}

CHILD(a_thread_exits_while_main_waits_for_an_endless_kernel) {
  std::thread(exit_after_some_rounds).detach();
#pragma omp target nowait map(left_pending)
  while (!*(volatile unsigned *)&left_pending)
    linger(SLOW);
  rounds = 3;
#pragma omp taskwait
}

CASE(exit_does_not_wait_for_an_endless_kernel_of_another_thread) {
  check_output("a_thread_exits_while_main_waits_for_an_endless_kernel", nullptr, CHOSEN_STATUS,
               "leaving");
}

static bool pauses_late;

__attribute__((destructor)) static void pause_after_exit_handlers() {
  if (pauses_late && omp_pause_resource(omp_pause_hard, 0) != 0)
    say("refused ");
}

CHILD(a_thread_exits_and_a_destructor_function_pauses) {
  alarm(CASE_SECONDS);
  pauses_late = regions_run_on_a_device();
  rounds = 3;
  std::thread(exit_after_some_rounds).join();
}

CASE(a_pause_is_refused_once_exit_has_left_other_threads_running) {
  check_output("a_thread_exits_and_a_destructor_function_pauses", nullptr, CHOSEN_STATUS,
               "refused leaving");
}
