/* Small task graphs whose schedules the scripts of this folder examine: scenarios NAME [COUNT].
 * A comment @NAME lets them find a line. */
#include "../programs/linger.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOW = 1000000, LARGE = 1 << 18, MOST = 64 };

static int cells[MOST], large[LARGE];
static long count = 12;

static void increment(int cell, int delay) {
#pragma omp target map(cells) nowait depend(inout : cells[cell]) /* @increment */
  {
    linger(delay);
    cells[cell]++;
  }
}

static void wait_for_all(void) {
#pragma omp taskwait /* @taskwait */
}

static void chain(void) {
  for (int i = 0; i < count; i++)
    increment(0, SLOW);
}

static void independent(void) {
  for (int i = 0; i < count; i++)
    increment(i % MOST, SLOW);
}

/* Every predecessor has completed before its successor exists. */
static void finished_predecessors(void) {
  for (int i = 0; i < count; i++) {
    increment(0, 0);
    wait_for_all();
  }
}

static void many(void) {
  struct rusage usage;
  for (int i = 0; i < count; i++)
    increment(i % MOST, 0);
  wait_for_all();
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
}

static void far_ahead(void) {
  increment(0, 100 * SLOW);
  for (int i = 0; i < 3000; i++)
    increment(0, 0);
}

static void blocking_between(void) {
#pragma omp parallel num_threads(2)
  for (int i = 0; i < 4; i++) {
    increment(omp_get_thread_num(), SLOW);
#pragma omp target
    linger(SLOW);
  }
}

/* The second kernel lacks depend(in: cells[0]). Prints how often it missed the first one's result.
 * Both are short, so a CPU device soon runs them as they are created. */
static void lacks_depend(void) {
  enum { WARM_UP = 8 };
  int missed = 0;
  for (int round = 1; round <= WARM_UP + count; round++) {
#pragma omp target map(cells) nowait depend(out : cells[0])
    cells[0] = round;
    if (round <= WARM_UP)
      wait_for_all();
#pragma omp target map(cells) nowait depend(out : cells[1])
    cells[1] = cells[0];
    wait_for_all();
#pragma omp target update from(cells)
    missed += cells[1] != round;
    putchar(cells[1] != round ? 'x' : '.');
  }
  printf(" %d\n", missed);
}

static void lacks_taskwait(void) {
  finished_predecessors();
  increment(0, 0);
#pragma omp target update from(cells)
  printf("%ld\n", count + 1 - cells[0]);
}

/* Each kernel notes its place in the order of starting. Prints those of the last round: a chain of
 * three short kernels, and the long one that is created after them. */
static void long_kernel_last(void) {
  for (int round = 0; round < count; round++) {
#pragma omp target map(cells)
    cells[0] = 0;
    for (int i = 1; i <= 3; i++) {
#pragma omp target map(cells) nowait depend(inout : cells[1])
      cells[i] = ++cells[0];
    }
#pragma omp target map(cells) nowait
    {
      cells[4] = ++cells[0];
      linger(10 * SLOW);
    }
    wait_for_all();
#pragma omp target update from(cells)
    printf("%d%d%d%d\n", cells[1], cells[2], cells[3], cells[4]);
  }
}

static void mixed(void) {
#pragma omp target enter data map(to : large) nowait depend(out : large) /* @enter */
#pragma omp target nowait depend(inout : large)                          /* @kernel */
  {
    linger(20 * SLOW);
    large[0]++;
  }
#pragma omp target update from(large[0 : 1000]) nowait depend(inout : large) /* @update */
#pragma omp task depend(inout : large)                                       /* @task */
  linger(SLOW);
#pragma omp target exit data map(from : large) nowait depend(inout : large) /* @exit */
#pragma omp taskwait depend(in : large)                                     /* @depend */
#pragma omp taskgroup                                                       /* @taskgroup */
  increment(0, 0);
#pragma omp parallel num_threads(2)
  {
    increment(1 + omp_get_thread_num(), 0);
#pragma omp barrier /* @barrier */
    increment(3 + omp_get_thread_num(), 0);
  }
}

/* Dependences hold among siblings only, though these parents are likely to share an address. */
static void cousins(void) {
  for (int i = 0; i < count; i++) {
#pragma omp task
    {
      increment(0, 0);
      increment(0, 0);
      wait_for_all();
    }
    wait_for_all();
  }
}

/* One device does not know what another is writing, so the host must see the copy finish. */
static void two_devices(void) {
#pragma omp target device(1)
  linger(0);
#pragma omp target map(from : large) nowait depend(out : large)
  {
    linger(50 * SLOW);
    large[0] = 1;
  }
#pragma omp target device(1) map(to : large) nowait depend(in : large) /* @reader */
  linger(large[0]);
}

static void crowded(void) {
  enum { INTS = 4 << 20 };
  int *data = calloc(INTS, sizeof *data);
  increment(0, 100 * SLOW);
  for (int i = 0; i < 10; i++) {
#pragma omp target map(alloc : data[0 : INTS]) nowait depend(inout : cells[0]) /* @crowded */
    data[0] = 0;
  }
  wait_for_all();
  free(data);
}

/* Stays until it is killed. */
static void stays(void) {
  finished_predecessors();
  pause();
}

static void forks(void) {
  finished_predecessors();
  pid_t child = fork();
  if (child == 0)
    exit(0);
  waitpid(child, NULL, 0);
  finished_predecessors();
}

static void odd_name(void);

int main(int argc, char **argv) {
#define SCENARIO(name) {#name, name}
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {
      SCENARIO(chain),        SCENARIO(independent),    SCENARIO(finished_predecessors),
      SCENARIO(many),         SCENARIO(far_ahead),      SCENARIO(blocking_between),
      SCENARIO(lacks_depend), SCENARIO(lacks_taskwait), SCENARIO(long_kernel_last),
      SCENARIO(mixed),        SCENARIO(cousins),        SCENARIO(two_devices),
      SCENARIO(crowded),      SCENARIO(stays),          SCENARIO(forks),
      SCENARIO(odd_name)};
  if (argc > 2)
    count = strtol(argv[2], NULL, 10);
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(argv[1], scenarios[i].name) != 0)
      continue;
#pragma omp target enter data map(to : cells)
    scenarios[i].run();
    wait_for_all();
    return 0;
  }
  return 2;
}

static void odd_name(void) {
#line 7 "a\"b\\c;d\n<e>\377\303\251\355\240\200.c"
#pragma omp target update to(cells) nowait
}
