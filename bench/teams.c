/* teams [KERNELS [ELEMENTS [STEPS]]]: a chain of parallel loops over an array on the device. The
 * sizes make the kernels small or large. */
#include "device.h"
#include "problems/sequence.h"

int main(int argc, char **argv) {
  long kernels = size_argument(argc, argv, 1, 30000);
  long count = size_argument(argc, argv, 2, 512);
  long steps = size_argument(argc, argv, 3, 1);
  unsigned *values = allocate_zeroed(count, sizeof *values);
  fill_with_indices(values, count);
  require_device();

#pragma omp target enter data map(to : values[0 : count])
  double start = seconds();
  for (long kernel = 0; kernel < kernels; kernel++) {
#pragma omp target teams distribute parallel for nowait depend(inout : values[0])
    for (long i = 0; i < count; i++)
      values[i] = advance_by(values[i], steps);
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : values[0 : count])

  bool correct = all_advanced(values, count, kernels, steps);
  free(values);
  return report(correct, elapsed, kernels, "kernel");
}
