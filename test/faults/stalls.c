/* Programs that stand still until their standard input ends. */
#include "cases.h"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

void *llvm_omp_target_alloc_host(size_t bytes, int device);

static volatile int *released; /* kernels see it */
static int first, second, other;

static void await_input(void) {
  char byte;
  while (read(STDIN_FILENO, &byte, 1) > 0) {
  }
}

static void *release_kernel(void *unused) {
  await_input();
  *released = 1;
  return unused;
}

static volatile int *start_releaser(void) {
  pthread_t thread;
  released = llvm_omp_target_alloc_host(sizeof *released, 0);
  *released = 0;
  expect(pthread_create(&thread, NULL, release_kernel, NULL), 0);
  pthread_detach(thread);
#pragma omp target enter data map(to : first, second)
  return released;
}

/* What runs, also on the models, is the x86-64 version. */
static void wait_for(const volatile int *flag) {
  while (!*flag) {
#if !defined(__NVPTX__) && !defined(__AMDGCN__)
    usleep(1000);
#endif
  }
}

static void stick(volatile int *flag) {
#pragma omp target nowait is_device_ptr(flag) depend(inout : first) /* the stuck kernel */
  wait_for(flag);
}

static void add_one(void) {
#pragma omp target nowait map(alloc : first) depend(inout : first) /* the next kernel */
  first++;
}

static void finish(int wanted) {
#pragma omp taskwait
#pragma omp target update from(first)
  expect(first, wanted);
}

static void stuck_kernel(void) {
  volatile int *flag = start_releaser();
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    stick(flag);
    add_one();
#pragma omp task depend(in : first) depend(out : second) /* the task behind it */
    other++;
#pragma omp target update to(second) nowait depend(in : second) /* the update */
  }
  finish(1);
}

/* It fills the driver's queue, so the program stands still inside a launch. */
static void long_chain(void) {
  stick(start_releaser());
  for (int i = 0; i < 1500; i++)
    add_one();
  finish(1500);
}

static void stuck_region(void) {
  volatile int *flag = start_releaser();
#pragma omp target is_device_ptr(flag) /* the stuck region */
  wait_for(flag);
}

static void stuck_host_task(void) {
#pragma omp target enter data map(to : first)
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : first) /* the stuck task */
    await_input();
    add_one();
    add_one();
  }
  finish(2);
}

static void idle(void) {
#pragma omp target enter data map(to : first)
  add_one();
  finish(1);
  puts("idle");
  fflush(stdout);
  await_input();
}

MAIN(CASE(stuck_kernel), CASE(long_chain), CASE(stuck_region), CASE(stuck_host_task), CASE(idle))
