/* The first GPU, through the CUDA Driver API. Any failure ends the program with a message. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include <cuda.h>
#include <stddef.h>

#define DRIVER_FUNCTIONS(X)                                                                        \
  X(cuCtxSetCurrent)                                                                               \
  X(cuDeviceGet)                                                                                   \
                                                                                                   \
  X(cuDevicePrimaryCtxRelease)                                                                     \
  X(cuDevicePrimaryCtxRetain)                                                                      \
  X(cuEventCreate)                                                                                 \
  X(cuEventDestroy)                                                                                \
  X(cuEventRecord)                                                                                 \
  X(cuGetErrorString)                                                                              \
  X(cuInit)                                                                                        \
  X(cuLaunchKernel)                                                                                \
  X(cuMemAlloc)                                                                                    \
  X(cuMemFree)                                                                                     \
  X(cuMemFreeHost)                                                                                 \
  X(cuMemHostAlloc)                                                                                \
  X(cuMemcpyDtoHAsync)                                                                             \
  X(cuMemcpyHtoDAsync)                                                                             \
  X(cuModuleGetFunction)                                                                           \
  X(cuModuleLoadData)                                                                              \
  X(cuModuleUnload)                                                                                \
  X(cuStreamCreate)                                                                                \
  X(cuStreamDestroy)                                                                               \
  X(cuStreamSynchronize)                                                                           \
  X(cuStreamWaitEvent)

enum { STREAMS = 4 };

extern struct gpu {
#define DECLARE(function) __typeof__(function) *(function);
  DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUstream streams[STREAMS];
  CUevent events[STREAMS];
} gpu;

#define CUDA(function, ...) gpu_check(gpu.function(__VA_ARGS__), #function)
void gpu_check(CUresult result, const char *function);

void gpu_open(void);
void gpu_close(void);
CUfunction gpu_kernel(const char *name);

/* Every parameter of these kernels is a pointer or a long. */
#define LAUNCH(kernel, stream, threads, ...)                                                       \
  gpu_launch(kernel, stream, threads, (CUdeviceptr[MAX_PARAMETERS]){__VA_ARGS__})
enum { MAX_PARAMETERS = 5 };
void gpu_launch(CUfunction kernel, CUstream stream, long threads, CUdeviceptr *parameters);

void gpu_wait(void);

/* These two copy and wait. The first allocates the device memory, and the second frees it. */
CUdeviceptr move_to_gpu(const void *host, size_t bytes);
void move_from_gpu(void *host, CUdeviceptr device, size_t bytes);

#endif
