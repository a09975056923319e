/* An offloading library with a global of its own. */
#include <omp.h>

#pragma omp begin declare target
int first_calls;
#pragma omp end declare target

void await_calls(void) {
#pragma omp taskwait
}

/* Deferred: appends to *value the number of calls that this device has seen. */
void count_call(unsigned *value) {
#pragma omp target map(value[0 : 1]) nowait depend(inout : value[0])
  *value = omp_is_initial_device() ? 0 : *value * 10 + ++first_calls;
}
