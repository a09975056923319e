/* What the omp_target_* routines share. */
#ifndef TGT_ROUTINES_H
#define TGT_ROUTINES_H

#include "device/device.h"

/* Prints the failure, if it is one. Returns what such a routine returns: 0, or -1. */
int routine_outcome(const char *routine, sluice_status status);
/* Null for the host. Under OMP_TARGET_OFFLOAD=mandatory a bad number ends the program. */
SLUICE_MUST_CHECK sluice_status routine_device(const char *routine, int number,
                                               struct device **device);

#endif
