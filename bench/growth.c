/* growth SHAPE SIZE [EDGES]: the cost of an edge as a graph grows.
 *
 *   dependences   every task has SIZE inout dependences
 *   readers       a writer, then SIZE readers, and so on
 *
 * Short kernels finish as they are created, and would leave no graph. So each batch starts behind a
 * detached task, which is fulfilled once the batch has been created. */
#include "device.h"

#include <string.h>

enum { EDGES_PER_BATCH = 2000 };

/* Each returns the number of edges that it made. */
static long many_dependences(long *cells, long size) {
#pragma omp target nowait depend(iterator(long i = 0 : size), inout : cells[i])
  cells[0]++;
  return size;
}

static long many_readers(long *cells, long size) {
#pragma omp target nowait depend(inout : cells[0])
  cells[0]++;
  for (long reader = 1; reader <= size; reader++) {
#pragma omp target nowait depend(in : cells[0])
    cells[reader] = cells[0];
  }
  return 2 * size;
}

int main(int argc, char **argv) {
  bool readers = argc > 1 && strcmp(argv[1], "readers") == 0;
  if (!readers && (argc < 2 || strcmp(argv[1], "dependences") != 0))
    errx(2, "expected dependences or readers");
  long size = size_argument(argc, argv, 2, 10), wanted = size_argument(argc, argv, 3, 1000000);
  long *cells = allocate_zeroed(size + 1, sizeof *cells), edges = 0, writers = 0;
  require_device();

#pragma omp target enter data map(to : cells[0 : size + 1])
  double start = seconds();
  while (edges < wanted) {
    omp_event_handle_t created = {0};
#pragma omp task detach(created) depend(out : cells[0])
    {
    }
    for (long end = edges + EDGES_PER_BATCH; edges < end; writers++)
      edges += (readers ? many_readers : many_dependences)(cells, size);
    omp_fulfill_event(created);
#pragma omp taskwait
  }
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : cells[0 : size + 1])

  bool correct = cells[0] == writers && (!readers || cells[size] == writers);
  free(cells);
  return report(correct, elapsed, edges, "edge");
}
