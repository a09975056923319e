/* The first step of every offload benchmark. */
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include "bench.h"

#include <omp.h>

/* Stops the program if kernels run on the host. Starting the device and the runtime's threads here
 * also keeps that out of the timed part. */
static inline void require_device(void) {
  int on_host = 1;
#pragma omp target nowait map(from : on_host)
  on_host = omp_is_initial_device();
#pragma omp taskwait
  if (on_host)
    errx(1, "kernels run on the host, not on a device");
}

#endif
