#include "cuda/device.h"

static CUresult allocate(sluice_memory kind, size_t bytes, void **address) {
  if (kind == SLUICE_MEMORY_PINNED)
    return cuda.MemHostAlloc(address, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  CUdeviceptr pointer = 0;
  CUresult result = kind == SLUICE_MEMORY_SHARED
                        ? cuda.MemAllocManaged(&pointer, bytes, CU_MEM_ATTACH_GLOBAL)
                        : cuda.MemAlloc(&pointer, bytes);
  *address = (void *)pointer;
  return result;
}

sluice_status memory_allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  static const char *const kinds[] = {[SLUICE_MEMORY_DEVICE] = "device",
                                      [SLUICE_MEMORY_PINNED] = "pinned host",
                                      [SLUICE_MEMORY_SHARED] = "managed"};
  DEVICE_ENTER(device);
  void *allocated = NULL;
  CUresult result = allocate(kind, bytes ? bytes : 1, &allocated);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return PLUGIN_FAIL(SLUICE_NO_MEMORY,
                       "CUDA device %d is out of memory: no room for %zu bytes of %s memory",
                       device->handle, bytes, kinds[kind]);
  DEVICE_TRY(device, result, "allocate memory");
  *address = allocated;
  return SLUICE_OK;
}

void memory_release(sluice_device *device, sluice_memory kind, void *address) {
  if (device_enter(device) != CUDA_SUCCESS)
    return;
  if (kind == SLUICE_MEMORY_PINNED)
    cuda.MemFreeHost(address);
  else
    cuda.MemFree((CUdeviceptr)address);
}

/* Memory that the driver does not know gets zeros, not an error. */
bool memory_is_pinned(sluice_device *device, const void *address, size_t bytes) {
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  CUdeviceptr start = 0, at = (CUdeviceptr)address;
  size_t size = 0;
  void *answers[] = {&type, &start, &size};
  return device_enter(device) == CUDA_SUCCESS &&
         cuda.PointerGetAttributes(3, asked, answers, at) == CUDA_SUCCESS && type && start <= at &&
         at + bytes <= start + size;
}

sluice_status memory_pin(sluice_device *device, void *address, size_t bytes) {
  DEVICE_ENTER(device);
  CUresult result = cuda.MemHostRegister(address, bytes, CU_MEMHOSTREGISTER_PORTABLE);
  if (result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
    return PLUGIN_FAIL(SLUICE_INVALID, "the %zu bytes at %p overlap memory that is already pinned",
                       bytes, address);
  return device_check(device, result, "pin host memory");
}

sluice_status memory_unpin(sluice_device *device, void *address) {
  CUresult result = device_enter(device);
  if (result == CUDA_SUCCESS)
    result = cuda.MemHostUnregister(address);
  if (result == CUDA_ERROR_DEINITIALIZED)
    return SLUICE_OK;
  return device_check(device, result, "unpin host memory");
}
