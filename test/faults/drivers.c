/* A kernel that fails in mid-chain, noticed in each possible way; and habits of the real drivers.
 */
#include "cases.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static int value;

static void chain(int kernels) {
  for (int i = 0; i < kernels; i++) {
#pragma omp target nowait map(tofrom : value) depend(inout : value)
    value++;
  }
}

static void doomed(void) {
#pragma omp target nowait map(tofrom : value) depend(inout : value) /* the failing kernel */
  value++;
}

static void fail_in_mid_chain(void) {
  chain(10);
  doomed();
  chain(10);
}

static void by_taskwait(void) {
  fail_in_mid_chain();
#pragma omp taskwait
}

static void by_taskwait_depend(void) {
  fail_in_mid_chain();
#pragma omp taskwait depend(in : value)
}

static void by_taskgroup(void) {
#pragma omp taskgroup
#pragma omp task
  fail_in_mid_chain();
}

static void by_host_task(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    fail_in_mid_chain();
#pragma omp task depend(in : value)
    dprintf(STDOUT_FILENO, "a successor ran\n");
  }
}

static void by_blocking_region(void) {
  fail_in_mid_chain();
#pragma omp target map(tofrom : value) depend(inout : value)
  value++;
}

static void by_other_device(void) {
  int other = 0;
  fail_in_mid_chain();
#pragma omp target nowait device(1) map(tofrom : other) depend(in : value) depend(out : other)
  other++;
#pragma omp taskwait depend(in : other)
}

static void by_routine(void) {
  int *on_device = omp_target_alloc(sizeof value, 0);
  fail_in_mid_chain();
  omp_target_memcpy(&value, on_device, sizeof value, 0, 0, omp_get_initial_device(), 0);
}

static void by_lack_of_memory(void) {
  fail_in_mid_chain();
  omp_target_alloc((size_t)1 << 50, 0);
}

static void by_exit(void) {
  fail_in_mid_chain();
  exit(0);
}

/* One copy waits for a kernel on each of many streams. */
static void fan_in(void) {
  enum { KERNELS = 12 };
  static int cells[KERNELS];
#pragma omp target enter data map(alloc : cells)
  for (int i = 0; i < KERNELS; i++) {
#pragma omp target nowait map(alloc : cells) depend(in : value)
    cells[i] = i + 1;
  }
#pragma omp target exit data map(from : cells) nowait depend(out : value)
#pragma omp taskwait
  for (int i = 0; i < KERNELS; i++)
    expect(cells[i], i + 1);
}

static void printing(void) {
#ifndef AMD_GPU
#pragma omp target nowait
  printf("from the kernel\n");
#endif
  chain(40); /* a mark that the host polls */
#pragma omp taskwait
}

static void offload_once_more(void) {
#pragma omp target map(tofrom : value)
  value++;
  expect(value, 2);
}

/* The handler is older than anything that the driver registers when it is initialised. */
static void exit_handler(void) {
  expect(atexit(offload_once_more), 0);
  chain(1);
}

MAIN(CASE(by_taskwait), CASE(by_taskwait_depend), CASE(by_taskgroup), CASE(by_host_task),
     CASE(by_blocking_region), CASE(by_other_device), CASE(by_routine), CASE(by_lack_of_memory),
     CASE(by_exit), CASE(fan_in), CASE(printing), CASE(exit_handler))
