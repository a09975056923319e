/* The image that test_cpu.c loads. */
#include "image.h"

#include <sched.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT int counter;

EXPORT void probe_kernel(void *launch_environment, struct probe *probe) {
  (void)launch_environment;
  probe->thread = pthread_self();
  probe->runs++;
  while (probe->held)
    sched_yield();
  if (probe->sleep_ns)
    nanosleep(&(struct timespec){.tv_nsec = probe->sleep_ns}, NULL);
}

/* The same work with a history of its own. */
EXPORT void other_kernel(void *launch_environment, struct probe *probe) {
  probe_kernel(launch_environment, probe);
}
