/* Allocating, freeing and pinning. */
#include "state.h"

static CUresult allocate(region_kind kind, size_t bytes, void **start) {
  CONTEXT_CALL();
  MODEL_REQUIRE(bytes, "an allocation of 0 bytes");
  region *made = region_allocate(kind, context->device, bytes);
  if (!made)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *start = made->start;
  return CUDA_SUCCESS;
}

static CUresult allocate_on_device(region_kind kind, size_t bytes, CUdeviceptr *pointer) {
  void *start;
  CUDA_TRY(allocate(kind, bytes, &start));
  *pointer = (CUdeviceptr)start;
  return CUDA_SUCCESS;
}

/* The real calls may wait for the device, but do not promise to. */
static CUresult release(void *start, region_kind kind, region_kind other_kind, const char *call) {
  CONTEXT_CALL();
  region *found = region_at(start);
  MODEL_REQUIRE(found && found->start == start &&
                    (found->kind == kind || found->kind == other_kind),
                "%s: %p is not the start of an allocation of its kind", call, start);
  region_release(found, call);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
  return allocate_on_device(REGION_DEVICE, bytesize, dptr);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
  MODEL_REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, "%s: bad flags",
                __func__);
  return allocate_on_device(REGION_MANAGED, bytesize, dptr);
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return release((void *)dptr, REGION_DEVICE, REGION_MANAGED, __func__);
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
  (void)hStream;
  return allocate_on_device(REGION_DEVICE, bytesize, dptr);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
  CUDA_TRY(cuStreamSynchronize(hStream));
  return cuMemFree(dptr);
}

CUresult cuMemAllocHost(void **pp, size_t bytesize) {
  return allocate(REGION_PINNED, bytesize, pp);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
  (void)Flags; /* with unified addressing, all pinned memory is portable and mapped */
  return allocate(REGION_PINNED, bytesize, pp);
}

CUresult cuMemFreeHost(void *p) {
  return release(p, REGION_PINNED, REGION_PINNED, __func__);
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags) {
  CONTEXT_CALL();
  (void)Flags;
  if (!p || !bytesize || memory_is_device_address(p))
    return CUDA_ERROR_INVALID_VALUE;
  return region_adopt(REGION_REGISTERED, context->device, p, bytesize)
             ? CUDA_SUCCESS
             : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

CUresult cuMemHostUnregister(void *p) {
  CONTEXT_CALL();
  region *found = region_at(p);
  if (!found || found->kind != REGION_REGISTERED || found->start != p)
    return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  region_release(found, __func__);
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags) {
  CONTEXT_CALL();
  if (Flags || !region_at(p) || region_is_on_device(region_at(p)))
    return CUDA_ERROR_INVALID_VALUE;
  *pdptr = (CUdeviceptr)p;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  CONTEXT_CALL();
  *total = model.memory_bytes;
  *free = model.memory_bytes - memory_used(context->device);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned int numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
  MODEL_LOCKED();
  const region *found = region_at((void *)ptr);
  for (unsigned i = 0; i < numAttributes; i++) {
    if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      *(unsigned *)data[i] = !found                         ? 0
                             : found->kind >= REGION_PINNED ? CU_MEMORYTYPE_HOST
                                                            : CU_MEMORYTYPE_DEVICE;
    } else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      *(CUdeviceptr *)data[i] = found ? (CUdeviceptr)found->start : 0;
    } else {
      MODEL_REQUIRE(attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                    "%s: attribute %d is not modelled", __func__, attributes[i]);
      *(size_t *)data[i] = found ? found->bytes : 0;
    }
  }
  return CUDA_SUCCESS;
}
