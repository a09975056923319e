/* Puts a library's image on a device, and takes it off. Calls need the registry's lock. */
#ifndef REGISTRY_LOADER_H
#define REGISTRY_LOADER_H

#include "registry/devices.h"

/* Does nothing if it is loaded already, or if the library has no image for the device. */
SLUICE_MUST_CHECK sluice_status loader_load(struct library *library, struct device *device);
/* Unless the device is known to be idle, the image stays on it and only its variables go. */
void loader_unload(struct library *library, struct device *device, bool is_idle);

#endif
