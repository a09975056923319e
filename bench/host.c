/* host tasks|dependences|regions|barriers [COUNT]: a program that never offloads. */
#include "bench.h"
#include "problems/sequence.h"

#include <omp.h>
#include <string.h>

enum { CHAINS = 16 };

static bool tasks(long count) {
  unsigned *values = allocate_zeroed(count, sizeof *values);
#pragma omp parallel
#pragma omp single
  for (long i = 0; i < count; i++) {
#pragma omp task
    values[i] = advance((unsigned)i, 0);
  }
  bool correct = all_advanced(values, count, 1, 1);
  free(values);
  return correct;
}

static bool dependences(long count) {
  unsigned values[CHAINS] = {0};
#pragma omp parallel
#pragma omp single
  for (long i = 0; i < count; i++) {
#pragma omp task depend(inout : values[i % CHAINS])
    values[i % CHAINS] = advance(values[i % CHAINS], i / CHAINS);
  }
  for (long chain = 0; chain < CHAINS; chain++)
    if (values[chain] != advance_by(0, (count + CHAINS - 1 - chain) / CHAINS))
      return false;
  return true;
}

/* In the next two, the threads take turns at the steps of one sequence. */
static void take_turn(unsigned *value, long step) {
  if (step % omp_get_num_threads() == omp_get_thread_num())
    *value = advance(*value, step);
}

static bool regions(long count) {
  unsigned value = 0;
  for (long step = 0; step < count; step++) {
#pragma omp parallel
    take_turn(&value, step);
  }
  return value == advance_by(0, count);
}

static bool barriers(long count) {
  unsigned value = 0;
#pragma omp parallel
  for (long step = 0; step < count; step++) {
    take_turn(&value, step);
#pragma omp barrier
  }
  return value == advance_by(0, count);
}

static const struct {
  const char *name, *operation;
  bool (*run)(long count);
} kinds[] = {
    {"tasks", "task", tasks},
    {"dependences", "task", dependences},
    {"regions", "region", regions},
    {"barriers", "barrier", barriers},
};

int main(int argc, char **argv) {
  long count = size_argument(argc, argv, 2, 200000);
  for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; i++) {
    if (strcmp(argv[1], kinds[i].name) != 0)
      continue;
    bool correct = regions(1); /* starts the threads */
    double start = seconds();
    correct &= kinds[i].run(count);
    return report(correct, seconds() - start, count, kinds[i].operation);
  }
  errx(2, "expected tasks, dependences, regions or barriers");
}
