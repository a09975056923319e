/* threads [ROUNDS [THREADS [LENGTH]]]: each thread submits a short chain and waits for it, round
 * after round. */
#include "device.h"
#include "problems/sequence.h"

static bool run_chains(long rounds, long length) {
  unsigned value = 0;
#pragma omp target data map(tofrom : value)
  for (long round = 0; round < rounds; round++) {
    for (long step = 0; step < length; step++) {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
      value = advance(value, step);
    }
#pragma omp taskwait
  }
  return all_advanced(&value, 1, rounds, length);
}

int main(int argc, char **argv) {
  long rounds = size_argument(argc, argv, 1, 3000);
  long threads = size_argument(argc, argv, 2, 2);
  long length = size_argument(argc, argv, 3, 8);
  long correct = 0;
  require_device();

  double start = seconds();
#pragma omp parallel num_threads(threads) reduction(+ : correct)
  correct += run_chains(rounds, length);
  return report(correct == threads, seconds() - start, threads * rounds * length, "kernel");
}
