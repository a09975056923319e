/* Named cases for a plain OpenMP offload program, in C or C++.
 *
 *   program          runs every case, in file order, in this process
 *   program NAME     runs one case or child
 *   program --list   prints the names of the cases
 *
 * The exit status is 1 if a check failed, 77 if everything asked for was skipped, else 0. */
#ifndef TEST_PROGRAMS_HARNESS_H
#define TEST_PROGRAMS_HARNESS_H

#include <omp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77, CASE_SECONDS = 60, CHILD_SECONDS = 20, FAILURES_SHOWN = 5 };

struct test_case {
  const char *name;
  void (*run)(void);
  bool is_child;
  struct test_case *next;
};

static struct test_case *first_case, **last_case = &first_case;
static int failed_checks;
static const char *skip_reason;
/* Where a case that repeats itself has got to. Shown with a failed check, a crash or a hang. */
static char case_stage[96];

#define REGISTER_CASE(name, is_child)                                                              \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void register_##name(void) {                                 \
    static struct test_case entry = {#name, name, is_child, NULL};                                 \
    *last_case = &entry;                                                                           \
    last_case = &entry.next;                                                                       \
  }                                                                                                \
  static void name(void)

#define CASE(name) REGISTER_CASE(name, false)

/* Runs only by name, with nothing before it and no output of the harness's own: see child.h. */
#define CHILD(name) REGISTER_CASE(name, true)

/* Checks may be made on any host thread. The case goes on after a failure. */
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE_NAME__, __LINE__)
#define CHECK_EQ(actual, expected)                                                                 \
  check_equal((long long)(actual), (long long)(expected), #actual, __FILE_NAME__, __LINE__)

#define SKIP_UNLESS(condition, reason)                                                             \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      skip_reason = reason;                                                                        \
      return;                                                                                      \
    }                                                                                              \
  } while (0)

/* For a case that cannot hold under `sluice run --remote`. */
#define SKIP_IF_REMOTE(reason) SKIP_UNLESS(!getenv("SLUICE_REMOTE_TICKET"), reason)

static bool check_equal(long long actual, long long expected, const char *text, const char *file,
                        int line) {
  if (actual == expected)
    return true;
  if (__atomic_fetch_add(&failed_checks, 1, __ATOMIC_RELAXED) < FAILURES_SHOWN) {
    printf("\n  %s:%d: %s is %lld, expected %lld %s", file, line, text, actual, expected,
           case_stage);
    fflush(stdout);
  }
  return false;
}

static inline long number_from_environment(const char *name, long otherwise) {
  const char *text = getenv(name);
  return text ? strtol(text, NULL, 0) : otherwise;
}

static bool regions_run_on_a_device(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return !on_host;
}

static void show_stage_and_die(int number) {
  (void)!write(STDOUT_FILENO, case_stage, strlen(case_stage));
  signal(number, SIG_DFL);
  raise(number);
}

/* A handler that the runtime or a driver has installed stays in place. */
static void show_stage_on(int number) {
  struct sigaction old;
  if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
    signal(number, show_stage_and_die);
}

/* Call before a team may shrink. libomp 19 built with assertions, as Debian's is, stops on a wrong
 * one if a worker that was preempted at the end of the larger team is still looking for tasks. */
static inline void let_workers_leave(void) {
  usleep(1000);
}

static int run_case(const struct test_case *test) {
  failed_checks = test->is_child ? failed_checks : 0;
  skip_reason = NULL;
  case_stage[0] = 0;
  alarm(test->is_child ? CHILD_SECONDS : CASE_SECONDS);
  if (test->is_child) {
    test->run();
    return failed_checks != 0;
  }
  let_workers_leave();
  /* The name comes first so that it is the last thing shown by a crash or a hang. */
  printf("%s: ", test->name);
  fflush(stdout);
  if (CHECK(regions_run_on_a_device()))
    test->run();
  if (skip_reason && !failed_checks) {
    printf("skipped, %s\n", skip_reason);
    return EXIT_SKIPPED;
  }
  puts(failed_checks ? "\n  FAILED" : "ok");
  return failed_checks != 0;
}

int main(int argc, char **argv) {
  const char *wanted = argc > 1 ? argv[1] : NULL;
  int passed = 0, failed = 0;
  show_stage_on(SIGALRM);
  show_stage_on(SIGABRT);
  show_stage_on(SIGSEGV);
  show_stage_on(SIGTERM);
  for (const struct test_case *test = first_case; test; test = test->next) {
    if (wanted && strcmp(wanted, test->name) == 0)
      return run_case(test);
    if (test->is_child)
      continue;
    if (!wanted) {
      int status = run_case(test);
      passed += status == 0;
      failed += status == 1;
    } else if (strcmp(wanted, "--list") == 0) {
      puts(test->name);
    }
  }
  if (!wanted)
    return failed ? 1 : passed ? 0 : EXIT_SKIPPED;
  if (strcmp(wanted, "--list") == 0)
    return 0;
  fprintf(stderr, "no case is named '%s'; --list shows them\n", wanted);
  return 2;
}

#endif
