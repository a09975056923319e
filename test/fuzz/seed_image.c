/* Compiled for each kind of device, as small images for the fuzzer to begin with. */
#include <stdint.h>

#if defined(__AMDGCN__)
#define KERNEL __attribute__((amdgpu_kernel))
#elif defined(__NVPTX__)
#define KERNEL __attribute__((nvptx_kernel))
#else
#define KERNEL __attribute__((constructor))
#endif

#pragma GCC visibility push(protected)
const uint32_t k_kernel_environment[12] = {2 << 16, 1, 256, 0, 0, 8, 1024};
uint64_t __omp_rtl_device_environment[6];

KERNEL void k(void) {
  __omp_rtl_device_environment[0]++;
}
