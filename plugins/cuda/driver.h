/* The Driver API functions that the plugin uses, as cuda.NAME, and what their results mean. */
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include "common/host.h"

#include <cuda.h>

/* Member, then symbol. Each symbol has the same type in CUDA 12 and 13, and is in both drivers. The
 * plain names will not do: cuda.h points them at whichever version is newest. */
#define CUDA_FUNCTIONS(X)                                                                          \
  X(Init, cuInit)                                                                                  \
  X(GetErrorName, cuGetErrorName)                                                                  \
  X(GetErrorString, cuGetErrorString)                                                              \
  X(DriverGetVersion, cuDriverGetVersion)                                                          \
  X(DeviceGetCount, cuDeviceGetCount)                                                              \
  X(DeviceGet, cuDeviceGet)                                                                        \
  X(DeviceGetName, cuDeviceGetName)                                                                \
  X(DeviceGetUuid, cuDeviceGetUuid_v2)                                                             \
  X(DeviceGetPCIBusId, cuDeviceGetPCIBusId)                                                        \
  X(DeviceGetAttribute, cuDeviceGetAttribute)                                                      \
  X(DeviceTotalMem, cuDeviceTotalMem_v2)                                                           \
  X(DeviceCanAccessPeer, cuDeviceCanAccessPeer)                                                    \
  X(DevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)                                              \
  X(DevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)                                         \
  X(CtxGetCurrent, cuCtxGetCurrent)                                                                \
  X(CtxSetCurrent, cuCtxSetCurrent)                                                                \
  X(CtxSetLimit, cuCtxSetLimit)                                                                    \
  X(CtxEnablePeerAccess, cuCtxEnablePeerAccess)                                                    \
  X(ModuleLoadData, cuModuleLoadData)                                                              \
  X(ModuleUnload, cuModuleUnload)                                                                  \
  X(ModuleGetFunction, cuModuleGetFunction)                                                        \
  X(ModuleGetGlobal, cuModuleGetGlobal_v2)                                                         \
  X(FuncGetAttribute, cuFuncGetAttribute)                                                          \
  X(FuncSetAttribute, cuFuncSetAttribute)                                                          \
  X(MemAlloc, cuMemAlloc_v2)                                                                       \
  X(MemAllocManaged, cuMemAllocManaged)                                                            \
  X(MemFree, cuMemFree_v2)                                                                         \
  X(MemHostAlloc, cuMemHostAlloc)                                                                  \
  X(MemFreeHost, cuMemFreeHost)                                                                    \
  X(MemHostRegister, cuMemHostRegister_v2)                                                         \
  X(MemHostUnregister, cuMemHostUnregister)                                                        \
  X(PointerGetAttributes, cuPointerGetAttributes)                                                  \
  X(MemcpyHtoDAsync, cuMemcpyHtoDAsync_v2)                                                         \
  X(MemcpyDtoHAsync, cuMemcpyDtoHAsync_v2)                                                         \
  X(MemcpyDtoDAsync, cuMemcpyDtoDAsync_v2)                                                         \
  X(Memcpy2DAsync, cuMemcpy2DAsync_v2)                                                             \
  X(MemcpyPeerAsync, cuMemcpyPeerAsync)                                                            \
  X(MemsetD32Async, cuMemsetD32Async)                                                              \
  X(LaunchKernel, cuLaunchKernel)                                                                  \
  X(StreamCreate, cuStreamCreate)                                                                  \
  X(StreamCreateWithPriority, cuStreamCreateWithPriority)                                          \
  X(StreamDestroy, cuStreamDestroy_v2)                                                             \
  X(StreamQuery, cuStreamQuery)                                                                    \
  X(StreamSynchronize, cuStreamSynchronize)                                                        \
  X(StreamWaitEvent, cuStreamWaitEvent)                                                            \
  X(EventCreate, cuEventCreate)                                                                    \
  X(EventDestroy, cuEventDestroy_v2)                                                               \
  X(EventRecord, cuEventRecord)                                                                    \
  X(EventElapsedTime, cuEventElapsedTime)                                                          \
  X(EventQuery, cuEventQuery)                                                                      \
  X(EventSynchronize, cuEventSynchronize)

#define CUDA_MEMBER(member, symbol) __typeof__(symbol) *(member);
typedef struct cuda_driver {
  CUDA_FUNCTIONS(CUDA_MEMBER)
  bool forked; /* this is a child process, which must not call the driver */
} cuda_driver;
extern cuda_driver cuda;

/* Loads and initialises the driver. */
sluice_status cuda_driver_open(void);

/* True if the result means that queued work has failed and taken its context with it. */
bool cuda_is_sticky(CUresult result);

/* Leaves a message about a failed call. `action` completes "cannot ...". */
__attribute__((cold)) void cuda_report(CUresult result, const char *action);

static inline sluice_status cuda_check(CUresult result, const char *action) {
  if (__builtin_expect(result == CUDA_SUCCESS, 1))
    return SLUICE_OK;
  cuda_report(result, action);
  return result == CUDA_ERROR_OUT_OF_MEMORY ? SLUICE_NO_MEMORY : SLUICE_FAILED;
}

#define CUDA_TRY(call, action) SLUICE_TRY(cuda_check((call), (action)))

#endif
