/* Under unified shared memory, device memory is valid on the host too. */
#pragma omp requires unified_shared_memory

#include "harness.h"

CASE(the_host_uses_device_memory) {
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  int *value = omp_target_alloc(sizeof *value, device), copy = 0;
  if (!CHECK(value))
    return;
  *value = 3;
#pragma omp target is_device_ptr(value)
  *value *= 5;
  CHECK_EQ(*value, 15);
  CHECK(!omp_target_memcpy(&copy, value, sizeof copy, 0, 0, host, device));
  CHECK_EQ(copy, 15);
  omp_target_free(value, device);
}
