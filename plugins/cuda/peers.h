/* What one GPU has to do with the others. */
#ifndef CUDA_PEERS_H
#define CUDA_PEERS_H

#include "cuda/device.h"

/* Lets copies from `peer` bypass the host, if the hardware can. `device` has been entered. */
void peers_connect(sluice_device *device, sluice_device *peer);

/* Notes that work on `device` is about to wait for work on `producer`. */
void peers_follow(sluice_device *device, sluice_device *producer);

/* A fault ruins only its own context, so work that waited for it elsewhere may run and succeed.
 * Call this before believing that: it returns the fault of any device that another has waited for.
 */
CUresult peers_find_fault(sluice_device *device);

/* Every stream of the plugin is idle. */
void peers_forget(sluice_device *device);

#endif
