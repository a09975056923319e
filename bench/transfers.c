/* transfers [ROUNDS [ELEMENTS]]: copies a large pageable array to the device and back. */
#include "device.h"
#include "problems/sequence.h"

#include <string.h>

int main(int argc, char **argv) {
  long rounds = size_argument(argc, argv, 1, 16);
  long count = size_argument(argc, argv, 2, 1L << 24);
  unsigned *values = allocate_zeroed(count, sizeof *values);
  double elapsed = 0;
  require_device();

#pragma omp target data map(to : values[0 : count])
  {
    fill_with_indices(values, count);
    for (long round = 0; round < rounds; round++) {
      double start = seconds();
#pragma omp target update to(values[0 : count])
      elapsed += seconds() - start;
      memset(values, 0, count * sizeof *values); /* only the copy back can restore them */
      start = seconds();
#pragma omp target update from(values[0 : count])
      elapsed += seconds() - start;
    }
  }
  bool correct = all_advanced(values, count, 0, 0);
  free(values);
  return report(correct, elapsed, 2 * rounds, "copy");
}
