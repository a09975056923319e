/* A mapping program is built twice. With DEFERRED its constructs are `nowait depend` and start out
 * queued behind a kernel; without, they block. */
#ifndef TEST_PROGRAMS_MAPPING_H
#define TEST_PROGRAMS_MAPPING_H

#include "steps.h"

static int leading_delay;

#ifdef DEFERRED
static char order;
#define ORDERED nowait depend(inout : order)
#else
#define ORDERED
#endif

/* Waits for the constructs met so far. */
static inline void settle(void) {
#ifdef DEFERRED
  int delay = leading_delay;
#pragma omp taskwait
#pragma omp target ORDERED
  linger(delay);
#endif
}

static inline void behind_slow_and_short_kernels(void (*body)(int delay)) {
  for (int round = 0; round < 4; round++) {
    leading_delay = round < 2 ? SLOW : SHORT;
    snprintf(case_stage, sizeof case_stage, "(round %d)", round);
    settle();
    body(leading_delay);
#pragma omp taskwait
  }
}

#define MAPPING_CASE(name) REPEATED_CASE(name, behind_slow_and_short_kernels)

static inline void *device_address(const void *host) {
  return omp_get_mapped_ptr(host, omp_get_default_device());
}

static inline void read_device(void *into, const void *host, size_t bytes) {
  const void *source = device_address(host);
  if (CHECK(source))
    CHECK_EQ(omp_target_memcpy(into, source, bytes, 0, 0, omp_get_initial_device(),
                               omp_get_default_device()),
             0);
}

/* What the device's copy of a mapped variable holds. */
static inline int device_int(const int *host) {
  int value = -1;
  read_device(&value, host, sizeof value);
  return value;
}

static inline void *device_pointer(const void *host) {
  void *value = NULL;
  read_device((void *)&value, host, sizeof value);
  return value;
}

#endif
