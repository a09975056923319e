/* The driver itself, and its devices. */
#include "state.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

int device_architecture;
static bool initialised;

CUresult driver_state(void) {
  if (model_is_shut_down)
    return CUDA_ERROR_DEINITIALIZED;
  MODEL_REQUIRE(initialised, "the driver was called before cuInit succeeded");
  return CUDA_SUCCESS;
}

void require_device(CUdevice device, const char *call) {
  MODEL_REQUIRE(device >= 0 && device < model.device_count, "%s: no device %d", call, device);
}

CUresult cuInit(unsigned Flags) {
  MODEL_LOCKED();
  MODEL_REQUIRE(!Flags, "cuInit: the flags must be 0");
  model_start("CUDA_VISIBLE_DEVICES");
  device_architecture = (int)model_setting("MODEL_ARCH", 90);
  initialised = model.device_count > 0;
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = 13000;
  return CUDA_SUCCESS;
}

static CUresult describe_error(CUresult error, bool by_name, const char **text) {
#define ERROR(name, text) {name, #name, text}
  static const struct {
    CUresult error;
    const char *name, *text;
  } errors[] = {
      ERROR(CUDA_SUCCESS, "no error"),
      ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
      ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
      ERROR(CUDA_ERROR_DEINITIALIZED, "driver shutting down"),
      ERROR(CUDA_ERROR_NO_DEVICE, "no device"),
      ERROR(CUDA_ERROR_INVALID_IMAGE, "invalid image"),
      ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "no image for this device"),
      ERROR(CUDA_ERROR_NOT_FOUND, "no such symbol"),
      ERROR(CUDA_ERROR_NOT_READY, "not ready"),
      ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "illegal memory access"),
      ERROR(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is enabled already"),
      ERROR(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the memory is registered already"),
      ERROR(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
  };
  *text = NULL;
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].error == error)
      *text = by_name ? errors[i].name : errors[i].text;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
  return describe_error(error, true, pStr);
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  return describe_error(error, false, pStr);
}

#define DEVICE_CALL(device)                                                                        \
  DRIVER_CALL();                                                                                   \
  require_device((device), __func__)

CUresult cuDeviceGetCount(int *count) {
  DRIVER_CALL();
  *count = model.device_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  DEVICE_CALL(ordinal);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  DEVICE_CALL(dev);
  snprintf(name, len, "Driver model (not a GPU)");
  return CUDA_SUCCESS;
}

#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
  DEVICE_CALL(dev);
  memset(uuid->bytes, 0xab, sizeof uuid->bytes);
  if (model.serial)
    memcpy(uuid->bytes, &model.serial, sizeof model.serial);
  uuid->bytes[15] = (char)model.physical_device[dev];
  return CUDA_SUCCESS;
}
MODEL_EXPORT __typeof__(cuDeviceGetUuid_v2) cuDeviceGetUuid
    __attribute__((alias("cuDeviceGetUuid_v2")));

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev) {
  DEVICE_CALL(dev);
  snprintf(pciBusId, len, "0000:%02X:00.0", 0x3b + model.physical_device[dev]);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
  DEVICE_CALL(dev);
  *bytes = model.memory_bytes;
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev) {
  DEVICE_CALL(dev);
  require_device(peerDev, __func__);
  *canAccessPeer = dev != peerDev;
  return CUDA_SUCCESS;
}

static int attribute_value(CUdevice_attribute attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return device_architecture / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return device_architecture % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
    return MAX_THREADS_PER_BLOCK;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    return INT_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
    return UINT16_MAX;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return 32;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return PROCESSORS;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    return 2 * MAX_THREADS_PER_BLOCK;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return DEFAULT_SHARED_BYTES;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return MAX_SHARED_BYTES;
  case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
    return 3;
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
  case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
  case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    return 1;
  case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    return INT32_MAX;
  default:
    return 0;
  }
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
  DEVICE_CALL(dev);
  *pi = attribute_value(attrib);
  return CUDA_SUCCESS;
}
