/* Another offloading library, which also offloads while it is being loaded. */
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#pragma omp begin declare target
int second_key;
#pragma omp end declare target

__attribute__((constructor)) static void choose_key(void) {
  if (getenv("SLOW_CONSTRUCTOR")) /* another thread gets to load the image first */
    usleep(5000);
#pragma omp target
  second_key = omp_is_initial_device() ? 0 : 7;
}

void await_calls(void) {
#pragma omp taskwait
}

/* Deferred: appends a 7 to *value. */
void append_key(unsigned *value) {
#pragma omp target map(value[0 : 1]) nowait depend(inout : value[0])
  *value = *value * 10 + second_key;
}
