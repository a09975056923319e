/* An omp_interop_t. Null is omp_interop_none. */
#ifndef TGT_INTEROP_H
#define TGT_INTEROP_H

#include "device/device.h"

struct completion {
  void (*function)(void *);
  void *argument;
};

struct interop {
  struct device *device;
  struct stream *stream; /* null without targetsync */
  sluice_native_handles handles;
  VECTOR(struct completion) completions;
};

#endif
