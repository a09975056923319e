/* lengths [ROUNDS [LONGEST]]: chains of one kernel whose length changes from task to task, by
 * factors of ten up to so many steps. Each length gets a third as many tasks as the one below. */
#include "device.h"
#include "problems/sequence.h"

enum { CHAINS = 6, SHORTEST = 1000, TASKS_PER_ROUND = 81 };

static long steps_of(long task, long longest) {
  long steps = SHORTEST;
  for (long rest = task % TASKS_PER_ROUND + 1; rest % 3 == 0 && steps < longest; rest /= 3)
    steps *= 10;
  return steps;
}

#pragma omp begin declare target
/* Unlike advance_by, it cannot be computed several steps at a time. */
static unsigned churn(unsigned value, long steps) {
  for (long step = 0; step < steps; step++)
    value = advance(value, value >> 16);
  return value;
}
#pragma omp end declare target

int main(int argc, char **argv) {
  long tasks = size_argument(argc, argv, 1, 6) * TASKS_PER_ROUND;
  long longest = size_argument(argc, argv, 2, 10000000);
  unsigned values[CHAINS] = {0}, seed = 1;
  require_device();

#pragma omp target enter data map(to : values)
  double start = seconds();
  for (long task = 0; task < tasks; task++) {
    long chain = rand_r(&seed) % CHAINS, steps = steps_of(task, longest);
#pragma omp target nowait depend(inout : values[chain]) map(alloc : values)
    values[chain] = churn(values[chain], steps);
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : values)

  unsigned expected[CHAINS] = {0};
  seed = 1;
  for (long task = 0; task < tasks; task++) {
    unsigned *value = &expected[rand_r(&seed) % CHAINS];
    *value = churn(*value, steps_of(task, longest));
  }
  bool correct = true;
  for (int chain = 0; chain < CHAINS; chain++)
    correct &= values[chain] == expected[chain];
  return report(correct, elapsed, tasks, "kernel");
}
