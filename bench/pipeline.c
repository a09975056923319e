/* pipeline [ROUNDS [CHUNKS [ELEMENTS_PER_CHUNK [STEPS]]]]: each chunk of pageable memory is copied
 * in, computed on and copied out. Copies can overlap the kernels of other chunks. */
#include "device.h"
#include "problems/sequence.h"

int main(int argc, char **argv) {
  long rounds = size_argument(argc, argv, 1, 24);
  long chunks = size_argument(argc, argv, 2, 64);
  long chunk = size_argument(argc, argv, 3, 65536), count = chunks * chunk;
  long steps = size_argument(argc, argv, 4, 2);
  unsigned *arrays = allocate_zeroed(2 * count, sizeof *arrays);
  fill_with_indices(arrays, 2 * count);
  require_device();

  double start = seconds();
  for (long round = 0; round < rounds; round++)
    for (long first = 0; first < count; first += chunk) {
      unsigned *in = arrays + round % 2 * count + first;
      unsigned *out = arrays + (round + 1) % 2 * count + first;
#pragma omp target teams distribute parallel for nowait depend(in : in[0]) depend(out : out[0])    \
    map(to : in[0 : chunk]) map(from : out[0 : chunk])
      for (long i = 0; i < chunk; i++)
        out[i] = advance_by(in[i], steps);
    }
#pragma omp taskwait
  double elapsed = seconds() - start;

  bool correct = all_advanced(arrays + rounds % 2 * count, count, rounds, steps);
  free(arrays);
  return report(correct, elapsed, rounds * chunks, "chunk");
}
