/* blocking [KERNELS]: tiny kernels without nowait. */
#include "device.h"
#include "problems/sequence.h"

int main(int argc, char **argv) {
  long kernels = size_argument(argc, argv, 1, 100000);
  unsigned value = 0;
  double elapsed;
  require_device();

#pragma omp target data map(tofrom : value)
  {
    double start = seconds();
    for (long step = 0; step < kernels; step++) {
#pragma omp target map(tofrom : value)
      value = advance(value, step);
    }
    elapsed = seconds() - start;
  }
  return report(value == advance_by(0, kernels), elapsed, kernels, "kernel");
}
