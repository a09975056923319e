/* A GPU: its description, its primary context and its memory. */
#ifndef CUDA_DEVICE_H
#define CUDA_DEVICE_H

#include "common/launch_shape.h"
#include "common/marks.h"
#include "cuda/driver.h"
#include "cuda/timing.h"

struct sluice_device {
  CUdevice handle;
  CUcontext context;
  grid_limits limits;
  uint64_t resident_warps;
  device_clock clock;
  /* cuEventSynchronize sleeps on the second kind, which costs the device more. */
  mark_pool spinning_events, sleeping_events;
  _Atomic CUresult fault;       /* the error that ruined the context, once one has been seen */
  _Atomic uint64_t peers_tried; /* bit n: direct access to device n has been asked for */
  _Atomic bool prints;          /* one of its modules calls printf */
  _Atomic bool follows_peers;   /* one of its streams has waited for another device */
};

/* Makes the device's context the thread's current one, and leaves it so, as LLVM does. The program
 * may have changed it since the last call, so ask the driver: that only reads a thread's variable.
 */
static inline CUresult device_enter(sluice_device *device) {
  if (cuda.forked)
    return CUDA_ERROR_NOT_INITIALIZED;
  CUcontext current = NULL;
  CUresult result = cuda.CtxGetCurrent(&current);
  if (result != CUDA_SUCCESS || current == device->context)
    return result;
  return cuda.CtxSetCurrent(device->context);
}

/* As cuda_check, and remembers an error that ruins the context. */
static inline sluice_status device_check(sluice_device *device, CUresult result,
                                         const char *action) {
  if (result != CUDA_SUCCESS && cuda_is_sticky(result))
    atomic_store(&device->fault, result);
  return cuda_check(result, action);
}

#define DEVICE_TRY(device, call, action) SLUICE_TRY(device_check((device), (call), (action)))
#define DEVICE_ENTER(device) DEVICE_TRY((device), device_enter(device), "select the device")

sluice_status device_describe(int index, sluice_device_info *info);
void image_architecture(const sluice_image *image, char *text, size_t room);
sluice_status device_fits_image(int index, const sluice_image *image);
sluice_status device_open(int index, sluice_device **opened);
void device_close(sluice_device *device);

sluice_status memory_allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address);
void memory_release(sluice_device *device, sluice_memory kind, void *address);
bool memory_is_pinned(sluice_device *device, const void *address, size_t bytes);
sluice_status memory_pin(sluice_device *device, void *address, size_t bytes);
sluice_status memory_unpin(sluice_device *device, void *address);

#endif
