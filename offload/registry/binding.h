/* Chooses one GPU for this process, so that the ranks on a machine spread over its GPUs. */
#ifndef REGISTRY_BINDING_H
#define REGISTRY_BINDING_H

#include "sluice/plugin.h"

typedef struct candidate {
  int index; /* in its plugin */
  sluice_device_info info;
} candidate;

/* Takes a seat at one of them, for as long as the process lives. `count` is above 0. */
SLUICE_MUST_CHECK sluice_status binding_choose(const candidate *candidates, int count, int *index);

#endif
