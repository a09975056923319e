/* independent [KERNELS]: tiny kernels, each on an element of its own. */
#include "device.h"
#include "problems/sequence.h"

int main(int argc, char **argv) {
  long kernels = size_argument(argc, argv, 1, 100000);
  unsigned *values = allocate_zeroed(kernels, sizeof *values);
  fill_with_indices(values, kernels);
  require_device();

#pragma omp target enter data map(to : values[0 : kernels])
  double start = seconds();
  for (long i = 0; i < kernels; i++) {
#pragma omp target nowait depend(inout : values[i])
    values[i] = advance(values[i], 0);
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : values[0 : kernels])

  bool correct = all_advanced(values, kernels, 1, 1);
  free(values);
  return report(correct, elapsed, kernels, "kernel");
}
