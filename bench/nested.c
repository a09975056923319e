/* nested [LEAVES [STEPS]]: host tasks split a range in two until each leaf starts two dependent
 * kernels of so many steps, and ends without waiting for them. */
#include "device.h"
#include "problems/sequence.h"

static void split(unsigned *values, long count, long steps) {
  if (count > 1) {
#pragma omp task
    split(values, count / 2, steps);
#pragma omp task
    split(values + count / 2, count - count / 2, steps);
    return;
  }
  for (int half = 0; half < 2; half++) {
#pragma omp target nowait depend(inout : values[0])
    *values = advance_by(*values, steps);
  }
}

int main(int argc, char **argv) {
  long leaves = size_argument(argc, argv, 1, 20000), steps = size_argument(argc, argv, 2, 1);
  unsigned *values = allocate_zeroed(leaves, sizeof *values);
  fill_with_indices(values, leaves);
  require_device();

#pragma omp target enter data map(to : values[0 : leaves])
  double start = seconds();
#pragma omp parallel
#pragma omp single
  split(values, leaves, steps);
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : values[0 : leaves])

  bool correct = all_advanced(values, leaves, 2, steps);
  free(values);
  return report(correct, elapsed, 2 * leaves, "kernel");
}
