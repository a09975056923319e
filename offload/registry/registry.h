/* The program's libraries and the devices that they can use. Registering only notes a library.
 * Drivers are opened when the program first asks about devices, and images are loaded when it first
 * uses one. */
#ifndef REGISTRY_REGISTRY_H
#define REGISTRY_REGISTRY_H

#include "abi/kmp.h"
#include "abi/tgt.h"
#include "device/device.h"

void registry_add(const tgt_descriptor *descriptor);
void registry_remove(const tgt_descriptor *descriptor);
bool registry_is_last(const tgt_descriptor *descriptor);
/* Whether it goes because the program is ending, and not by dlclose. */
bool registry_is_exiting(const tgt_descriptor *descriptor);

enum kmp_target_offload registry_policy(void);
/* Also the host's device number. */
int registry_device_count(void);
/* For a number below the count. The device may not have been opened. */
struct device *registry_peek(int number);

/* The device of a construct, ready for use; null for the host. SLUICE_NOT_FOUND means that the
 * machine has no device for the program, which the policy may allow. */
SLUICE_MUST_CHECK sluice_status registry_select(int64_t number, struct device **device);
/* The same for a routine, where -1 is the host and not the default device. */
SLUICE_MUST_CHECK sluice_status registry_device(int number, struct device **device);

/* Sets `*name` if the region is known, also on failure. */
SLUICE_MUST_CHECK sluice_status registry_kernel(struct device *device, const void *region,
                                                sluice_kernel **kernel, const char **name);

/* Whether exit has left the images loaded for other threads. The devices cannot rest then. */
bool registry_serves_during_exit(void);
/* Finishes queued work, joins the runtime's threads and empties the pools. */
void registry_rest(void);
/* After that: destroys the streams of the devices with these numbers, and closes those that hold no
 * data of the program. Returns false, having done nothing, if another thread has work under way. */
bool registry_release(int first, int end);

#endif
