/* What all parts of the CPU plugin share. */
#ifndef CPU_DEVICE_H
#define CPU_DEVICE_H

#include "common/host.h"

#include <sys/queue.h>

enum { CACHE_LINE = 64 };

struct sluice_device {
  pthread_mutex_t streams_lock;
  LIST_HEAD(, cpu_stream) streams;
};

/* Of a parallel region without a num_threads clause. Set when the plugin is opened. */
extern int cpu_default_threads;

static inline int at_most(int value, int limit) {
  return value < limit ? value : limit;
}

static inline int at_least(int value, int limit) {
  return value > limit ? value : limit;
}

#endif
