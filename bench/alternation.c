/* alternation [PAIRS]: a kernel and a host task take turns on one variable. */
#include "device.h"
#include "problems/sequence.h"

int main(int argc, char **argv) {
  long pairs = size_argument(argc, argv, 1, 30000);
  unsigned value = 0;
  double elapsed = 0;
  require_device();

#pragma omp parallel
#pragma omp single
  {
    double start = seconds();
    for (long step = 0; step < 2 * pairs; step += 2) {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
      value = advance(value, step);
#pragma omp task depend(inout : value) shared(value)
      value = advance(value, step + 1);
    }
#pragma omp taskwait
    elapsed = seconds() - start;
  }
  return report(value == advance_by(0, 2 * pairs), elapsed, pairs, "pair");
}
