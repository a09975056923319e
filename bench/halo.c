/* halo [STEPS [STRIPS [CELLS]]]: strips of a ring, from a parallel region. In each step a strip's
 * edge comes to the host, a host task hands it to the next strip, and it goes back to the device.
 */
#include "device.h"
#include "problems/sequence.h"

#include <string.h>

#pragma omp begin declare target
/* Cell 0 is the halo. */
static void relax(unsigned *strip, long cells) {
  for (long i = 1; i < cells; i++)
    strip[i] = advance(strip[i], strip[0] >> 8) ^ strip[i] >> 7;
}
#pragma omp end declare target

static void take_step(unsigned *ring, long strips, long cells) {
  for (unsigned *strip = ring; strip < ring + strips * cells; strip += cells) {
#pragma omp target nowait depend(inout : strip[0], strip[cells - 1])
    relax(strip, cells);
#pragma omp target update from(strip[cells - 1 : 1]) nowait depend(inout : strip[cells - 1])
  }
  for (long s = 0; s < strips; s++) {
    unsigned *edge = ring + (s + 1) * cells - 1, *halo = ring + (s + 1) % strips * cells;
#pragma omp task depend(in : edge[0]) depend(out : halo[0])
    *halo = *edge;
#pragma omp target update to(halo[0 : 1]) nowait depend(inout : halo[0])
  }
}

int main(int argc, char **argv) {
  long steps = size_argument(argc, argv, 1, 400), strips = size_argument(argc, argv, 2, 8);
  long cells = 1 + size_argument(argc, argv, 3, 50000), count = strips * cells;
  unsigned *ring = allocate_zeroed(2 * count, sizeof *ring), *expected = ring + count;
  fill_with_indices(ring, count);
  fill_with_indices(expected, count);
  require_device();

#pragma omp target enter data map(to : ring[0 : count])
  double start = seconds();
#pragma omp parallel
#pragma omp single
  for (long step = 0; step < steps; step++)
    take_step(ring, strips, cells);
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : ring[0 : count])

  for (long step = 0; step < steps; step++) {
    for (long s = 0; s < strips; s++)
      relax(expected + s * cells, cells);
    for (long s = 0; s < strips; s++)
      expected[(s + 1) % strips * cells] = expected[(s + 1) * cells - 1];
  }
  bool correct = !memcmp(ring, expected, count * sizeof *ring);
  free(ring);
  return report(correct, elapsed, steps * strips, "strip");
}
