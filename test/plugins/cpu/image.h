#ifndef TEST_PLUGINS_CPU_IMAGE_H
#define TEST_PLUGINS_CPU_IMAGE_H

#include <pthread.h>
#include <stdbool.h>

/* The one argument of the kernels. */
struct probe {
  _Atomic bool held; /* the kernel goes on until this is cleared */
  long sleep_ns;
  pthread_t thread; /* of the latest run */
  _Atomic int runs;
};

#endif
