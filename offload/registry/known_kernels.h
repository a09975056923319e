/* The kernels that the calling thread has launched, so that launching one again takes no lock. */
#ifndef REGISTRY_KNOWN_KERNELS_H
#define REGISTRY_KNOWN_KERNELS_H

#include "sluice/plugin.h"

struct known_kernel {
  const void *region;
  const struct device *device;
  sluice_kernel *kernel;
  const char *name;
};

/* Null unless it was added in that generation of the registry. */
const struct known_kernel *known_kernel_find(const void *region, const struct device *device,
                                             uint64_t generation);
void known_kernel_add(struct known_kernel added, uint64_t generation);

#endif
