/* Wrong programs, which the sanitizers must report: see finds_mistakes.sh. Memory is touched with
 * memcpy, which they see in a program that is not instrumented too. */
#include "../programs/harness.h"

#include <sched.h>

static volatile size_t word_bytes = sizeof(long);
static long value, copy;
static void *volatile lost;

/* It orders nothing. */
static void reach_stage(int *stage, int next) {
  while (__atomic_load_n(stage, __ATOMIC_RELAXED) < next - 1)
    sched_yield();
  __atomic_store_n(stage, next, __ATOMIC_RELAXED);
}

/* On two threads, one after the other, as siblings whose dependences do not conflict. */
static void run_unordered(void (*first)(void), void (*second)(void)) {
  int stage = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(in : value)
    {
      reach_stage(&stage, 2);
      first();
      reach_stage(&stage, 3);
    }
#pragma omp task depend(in : value)
    {
      reach_stage(&stage, 1);
      reach_stage(&stage, 4);
      second();
    }
  }
}

static void copy_back(void) {
#pragma omp target nowait map(from : value)
  value = 1;
#pragma omp taskwait
}

static void read_value(void) {
  memcpy(&copy, &value, word_bytes);
}

CHILD(read_beside_a_copy_back) {
  run_unordered(copy_back, read_value);
}

CHILD(copy_into_a_freed_buffer) {
  static const char text[100];
  void *buffer = omp_target_alloc(sizeof text, 0);
  omp_target_free(buffer, 0);
  omp_target_memcpy(buffer, text, sizeof text, 0, 0, 0, omp_get_initial_device());
}

CHILD(write_past_a_buffer) {
  long *words = omp_target_alloc(sizeof *words, 0);
#pragma omp target is_device_ptr(words)
  words[1] = 1;
}

CHILD(pass_a_misaligned_array) {
  size_t zero = 0, one = 1, room[2] = {0};
  int host = omp_get_initial_device();
  const size_t *volatile misaligned = (size_t *)((char *)room + 1);
  omp_target_memcpy_rect(&copy, &value, sizeof value, 1, &one, misaligned, &zero, &one, &one, host,
                         host);
}

CHILD(leak_in_a_task) {
#pragma omp parallel num_threads(2)
  for (int i = 0; i < 16; i++) {
#pragma omp task
    lost = malloc(word_bytes);
  }
}

CHILD(make_no_mistake) {
  copy_back();
  read_value();
  CHECK_EQ(copy, 1);
}
