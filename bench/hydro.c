/* hydro [STEPS [CELLS]]: a time step of 32 different kernels, each with 24 arguments. */
#include "device.h"

#include <string.h>

enum { FIELDS = 20, KERNELS = 32 };

#define FIVE(X, a, b, c, d, e) X(a) X(b) X(c) X(d) X(e)
#define FIRST_TEN(X) FIVE(X, 0, 1, 2, 3, 4) FIVE(X, 5, 6, 7, 8, 9)
#define EACH_FIELD(X) FIRST_TEN(X) FIVE(X, 10, 11, 12, 13, 14) FIVE(X, 15, 16, 17, 18, 19)
#define DECLARE(n) const unsigned *field##n = fields + (n) * cells;
#define ADD(n) +field##n[i] /* NOLINT(bugprone-macro-parentheses): one term of a sum */
#define CELL(k) (unsigned)(step * (k) + (0 EACH_FIELD(ADD)) % 1021)
#define OFFLOAD _Pragma("omp target teams distribute parallel for nowait depend(inout : fields[0])")

/* Every kernel reads all fields and writes one. */
#define KERNEL(k)                                                                                  \
  out = fields + (k) % FIELDS * cells;                                                             \
  OFFLOAD for (long i = 0; i < cells; i++) out[i] = CELL(k);
#define FOUR(k) KERNEL(k) KERNEL((k) + 1) KERNEL((k) + 2) KERNEL((k) + 3)

static void step_on_device(unsigned *fields, long cells, long step) {
  EACH_FIELD(DECLARE)
  unsigned *out;
  FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28)
}

static void step_on_host(unsigned *fields, long cells, long step) {
  EACH_FIELD(DECLARE)
  for (long k = 0; k < KERNELS; k++)
    for (long i = 0; i < cells; i++)
      fields[k % FIELDS * cells + i] = CELL(k);
}

int main(int argc, char **argv) {
  long steps = size_argument(argc, argv, 1, 300), cells = size_argument(argc, argv, 2, 512);
  long count = FIELDS * cells;
  unsigned *fields = allocate_zeroed(2 * count, sizeof *fields), *expected = fields + count;
  for (long i = 0; i < count; i++)
    fields[i] = expected[i] = i;
  require_device();

#pragma omp target enter data map(to : fields[0 : count])
  double start = seconds();
  for (long step = 0; step < steps; step++)
    step_on_device(fields, cells, step);
#pragma omp taskwait
  double elapsed = seconds() - start;
#pragma omp target exit data map(from : fields[0 : count])

  for (long step = 0; step < steps; step++)
    step_on_host(expected, cells, step);
  bool correct = !memcmp(fields, expected, count * sizeof *fields);
  free(fields);
  return report(correct, elapsed, steps * KERNELS, "kernel");
}
