/* startup: the smallest offload program. `sluice bench` measures the whole process. */
#include "bench.h"

#include <omp.h>

int main(void) {
  int on_host = 1;
  double start = seconds();
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return report(!on_host, seconds() - start, 1, "kernel");
}
