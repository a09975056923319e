/* chain [KERNELS]: tiny kernels, each of which depends on the one before. */
#include "device.h"
#include "problems/sequence.h"

int main(int argc, char **argv) {
  long kernels = size_argument(argc, argv, 1, 100000);
  unsigned value = 0;
  require_device();

#pragma omp target enter data map(to : value)
  double start = seconds();
  for (long step = 0; step < kernels; step++) {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
    value = advance(value, step);
  }
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : value)

  return report(value == advance_by(0, kernels), elapsed, kernels, "kernel");
}
