#include "gpu.h"

#include <dlfcn.h>
#include <err.h>

struct gpu gpu;

__asm__(".pushsection .rodata\n.balign 64\nkernels_cubin: .incbin \"" KERNELS_CUBIN
        "\"\n.popsection");
extern const char kernels_cubin[];

void gpu_check(CUresult result, const char *function) {
  if (result == CUDA_SUCCESS)
    return;
  const char *text = NULL;
  gpu.cuGetErrorString(result, &text);
  errx(1, "%s: %s (%d)", function, text ? text : "unknown error", (int)result);
}

static void *loaded(void *handle) {
  if (!handle)
    errx(1, "%s", dlerror());
  return handle;
}

void gpu_open(void) {
  void *driver = loaded(dlopen("libcuda.so.1", RTLD_NOW));
  /* Going through two macros picks up cuda.h's _v2 names. */
#define QUOTE(function) #function
#define LOAD(function) gpu.function = loaded(dlsym(driver, QUOTE(function)));
  DRIVER_FUNCTIONS(LOAD)

  CUDA(cuInit, 0);
  CUDA(cuDeviceGet, &gpu.device, 0);
  CUDA(cuDevicePrimaryCtxRetain, &gpu.context, gpu.device);
  CUDA(cuCtxSetCurrent, gpu.context);
  CUDA(cuModuleLoadData, &gpu.module, kernels_cubin);
  for (int i = 0; i < STREAMS; i++) {
    CUDA(cuStreamCreate, &gpu.streams[i], CU_STREAM_NON_BLOCKING);
    CUDA(cuEventCreate, &gpu.events[i], CU_EVENT_DISABLE_TIMING);
  }
}

void gpu_close(void) {
  for (int i = 0; i < STREAMS; i++) {
    CUDA(cuEventDestroy, gpu.events[i]);
    CUDA(cuStreamDestroy, gpu.streams[i]);
  }
  CUDA(cuModuleUnload, gpu.module);
  CUDA(cuDevicePrimaryCtxRelease, gpu.device);
}

CUfunction gpu_kernel(const char *name) {
  CUfunction kernel;
  CUDA(cuModuleGetFunction, &kernel, gpu.module, name);
  return kernel;
}

void gpu_launch(CUfunction kernel, CUstream stream, long threads, CUdeviceptr *parameters) {
  enum { BLOCK = 256 };
  void *addresses[MAX_PARAMETERS];
  for (int i = 0; i < MAX_PARAMETERS; i++)
    addresses[i] = &parameters[i];
  CUDA(cuLaunchKernel, kernel, (threads + BLOCK - 1) / BLOCK, 1, 1,
       threads < BLOCK ? threads : BLOCK, 1, 1, 0, stream, addresses, NULL);
}

void gpu_wait(void) {
  for (int i = 0; i < STREAMS; i++)
    CUDA(cuStreamSynchronize, gpu.streams[i]);
}

CUdeviceptr move_to_gpu(const void *host, size_t bytes) {
  CUdeviceptr device;
  CUDA(cuMemAlloc, &device, bytes);
  CUDA(cuMemcpyHtoDAsync, device, host, bytes, gpu.streams[0]);
  gpu_wait();
  return device;
}

void move_from_gpu(void *host, CUdeviceptr device, size_t bytes) {
  CUDA(cuMemcpyDtoHAsync, host, device, bytes, gpu.streams[0]);
  gpu_wait();
  CUDA(cuMemFree, device);
}
