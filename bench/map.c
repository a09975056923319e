/* map [PAIRS [ELEMENTS]]: maps a small array to the device and back, with no kernel. */
#include "device.h"

int main(int argc, char **argv) {
  long pairs = size_argument(argc, argv, 1, 100000);
  long count = size_argument(argc, argv, 2, 64);
  unsigned *values = allocate_zeroed(count, sizeof *values);
  require_device();

  double start = seconds();
  for (long pair = 0; pair < pairs; pair++) {
    values[count - 1]++;
#pragma omp target enter data map(to : values[0 : count])
    values[count - 1] = 0; /* only the copy back can restore it */
#pragma omp target exit data map(from : values[0 : count])
  }
  double elapsed = seconds() - start;

  bool correct = values[count - 1] == (unsigned)pairs;
  free(values);
  return report(correct, elapsed, pairs, "pair");
}
