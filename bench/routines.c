/* routines [ROUNDS [WORDS]]: memory managed by hand. Each round allocates a buffer, fills it with
 * omp_target_memcpy, runs a kernel, reads it back with omp_target_memcpy_async and frees it. */
#include "device.h"
#include "problems/sequence.h"

static bool take_round(unsigned *values, long words) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  size_t bytes = words * sizeof *values;
  unsigned *buffer = omp_target_alloc(bytes, device);
  if (!buffer || omp_target_memcpy(buffer, values, bytes, 0, 0, device, host))
    return false;
#pragma omp target is_device_ptr(buffer)
  for (long i = 0; i < words; i++)
    buffer[i] = advance(buffer[i], 0);
  bool copied = !omp_target_memcpy_async(values, buffer, bytes, 0, 0, host, device, 0, NULL);
#pragma omp taskwait
  omp_target_free(buffer, device);
  return copied;
}

int main(int argc, char **argv) {
  long rounds = size_argument(argc, argv, 1, 20000), words = size_argument(argc, argv, 2, 256);
  unsigned *values = allocate_zeroed(words, sizeof *values);
  fill_with_indices(values, words);
  require_device();

  bool correct = true;
  double start = seconds();
  for (long round = 0; round < rounds; round++)
    correct &= take_round(values, words);
  double elapsed = seconds() - start;
  correct &= all_advanced(values, words, rounds, 1);
  free(values);
  return report(correct, elapsed, rounds, "round");
}
