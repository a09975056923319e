#include "cuda/device.h"

#include "cuda/cubin.h"
#include "cuda/peers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  DEFAULT_THREADS = 128,
  DEFAULT_BLOCKS = 3200,
  WORK_QUEUES = 8, /* the driver's default; further streams would share them */
  FOREIGN_RUNTIME_CUDA = 1,
  VENDOR_NVIDIA = 11,
};

static sluice_status read_attribute(CUdevice handle, CUdevice_attribute which, uint32_t *value) {
  int read = 0;
  CUDA_TRY(cuda.DeviceGetAttribute(&read, which, handle), "read a device attribute");
  *value = read;
  return SLUICE_OK;
}

static sluice_status identify(int index, CUdevice *handle, int *architecture) {
  uint32_t major, minor;
  CUDA_TRY(cuda.forked ? CUDA_ERROR_NOT_INITIALIZED : cuda.DeviceGet(handle, index),
           "find the device");
  SLUICE_TRY(read_attribute(*handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
  SLUICE_TRY(read_attribute(*handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
  *architecture = (int)(major * 10 + minor);
  return SLUICE_OK;
}

/* As nvidia-smi prints it. */
static void format_uid(const CUuuid *uuid, char *text) {
  text = stpcpy(text, "GPU");
  for (int i = 0; i < 16; i++) {
    bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += sprintf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid->bytes[i]);
  }
}

sluice_status device_describe(int index, sluice_device_info *info) {
  *info = (sluice_device_info){.compute_streams = WORK_QUEUES,
                               .foreign_runtime = FOREIGN_RUNTIME_CUDA,
                               .vendor = VENDOR_NVIDIA};
  CUdevice handle;
  int architecture;
  SLUICE_TRY(identify(index, &handle, &architecture));
  snprintf(info->architecture, sizeof info->architecture, "sm_%d", architecture);
  CUDA_TRY(cuda.DeviceGetName(info->name, sizeof info->name - 1, handle), "name the device");

  CUuuid uuid;
  CUDA_TRY(cuda.DeviceGetUuid(&uuid, handle), "identify the device");
  format_uid(&uuid, info->uid);
  if (cuda.DeviceGetPCIBusId(info->pci_address, sizeof info->pci_address - 1, handle) !=
      CUDA_SUCCESS)
    info->pci_address[0] = 0;
  for (char *digit = info->pci_address; *digit; digit++)
    *digit = (char)tolower((unsigned char)*digit);

  size_t bytes;
  uint32_t pageable, most_pitch;
  CUDA_TRY(cuda.DeviceTotalMem(&bytes, handle), "measure the device's memory");
  SLUICE_TRY(read_attribute(handle, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &pageable));
  SLUICE_TRY(read_attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_PITCH, &most_pitch));
  info->most_pitch = most_pitch;
  info->memory_bytes = bytes;
  info->reaches_host_memory = pageable;
  return SLUICE_OK;
}

static int architecture_of(const sluice_image *image) {
  Elf64_Ehdr header;
  memcpy(&header, image->bytes, sizeof header);
  return cubin_architecture(&header);
}

void image_architecture(const sluice_image *image, char *text, size_t room) {
  snprintf(text, room, "sm_%d", architecture_of(image));
}

sluice_status device_fits_image(int index, const sluice_image *image) {
  CUdevice handle;
  int architecture;
  SLUICE_TRY(identify(index, &handle, &architecture));
  int built_for = architecture_of(image);
  if (cubin_runs_on(built_for, architecture))
    return SLUICE_OK;
  return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                     "the program's image is for sm_%d, but CUDA device %d is sm_%d; build it with "
                     "--offload-arch=sm_%d",
                     built_for, index, architecture, architecture);
}

static sluice_status read_limits(sluice_device *device) {
  grid_limits *limits = &device->limits;
  CUdevice handle = device->handle;
  uint32_t processors, threads_each;
  SLUICE_TRY(read_attribute(handle, CU_DEVICE_ATTRIBUTE_WARP_SIZE, &limits->warp_size));
  SLUICE_TRY(read_attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &limits->max_threads));
  SLUICE_TRY(read_attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &limits->max_blocks));
  SLUICE_TRY(read_attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &processors));
  SLUICE_TRY(
      read_attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &threads_each));
  limits->default_threads = DEFAULT_THREADS;
  limits->default_blocks = DEFAULT_BLOCKS;
  device->resident_warps = (uint64_t)processors * (threads_each / limits->warp_size);
  return SLUICE_OK;
}

static sluice_status apply_settings(sluice_device *device) {
  DEVICE_ENTER(device);
  if (plugin_host->stack_bytes)
    CUDA_TRY(cuda.CtxSetLimit(CU_LIMIT_STACK_SIZE, plugin_host->stack_bytes),
             "give each thread the stack size that is set");
  if (plugin_host->heap_bytes)
    CUDA_TRY(cuda.CtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, plugin_host->heap_bytes),
             "give the device the heap size that is set");
  return SLUICE_OK;
}

/* The primary context is the one that the CUDA runtime and its libraries use. Its flags are theirs
 * too, so they are left alone. */
static sluice_status retain_context(int index, sluice_device *device) {
  int architecture;
  SLUICE_TRY(identify(index, &device->handle, &architecture));
  SLUICE_TRY(read_limits(device));
  return cuda_check(cuda.DevicePrimaryCtxRetain(&device->context, device->handle),
                    "open the device");
}

sluice_status device_open(int index, sluice_device **opened) {
  sluice_device *device = calloc(1, sizeof *device);
  if (!device)
    return PLUGIN_NO_HOST_MEMORY();
  sluice_status status = retain_context(index, device);
  if (status != SLUICE_OK) {
    free(device);
    return status;
  }
  mark_pool_init(&device->spinning_events);
  mark_pool_init(&device->sleeping_events);
  status = apply_settings(device);
  if (status == SLUICE_OK)
    *opened = device;
  else
    device_close(device);
  return status;
}

static void destroy_event(uint64_t handle) {
  cuda.EventDestroy((CUevent)handle);
}

void device_close(sluice_device *device) {
  peers_forget(device);
  clock_destroy(&device->clock, device_enter(device) == CUDA_SUCCESS);
  bool live = device_enter(device) == CUDA_SUCCESS;
  mark_pool_destroy(&device->spinning_events, live ? destroy_event : NULL);
  mark_pool_destroy(&device->sleeping_events, live ? destroy_event : NULL);
  if (!cuda.forked)
    cuda.DevicePrimaryCtxRelease(device->handle);
  free(device);
}
