/* Gives OpenMP numbers to the devices that some registered image fits, in order of registration.
 * Numbers are never taken back. Changes need the registry's lock. */
#ifndef REGISTRY_DEVICES_H
#define REGISTRY_DEVICES_H

#include "device/numbers.h"
#include "registry/library.h"

/* Fills in the library's placements. The failure says why an image found no device:
 * SLUICE_NOT_FOUND if the machine simply has no GPU, which is nothing to warn about. */
SLUICE_MUST_CHECK sluice_status devices_match(struct library *library);

#endif
