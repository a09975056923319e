/* The MPI plugin: the devices of the job's other ranks, as one plugin for each kind of device. */
#include "client/calls.h"
#include "client/session.h"
#include "client/stream.h"
#include "sluice/remote.h"
#include "support/heap.h"
#include "wire/job.h"

#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 256 };

struct sluice_module {
  remote_object at;
  sluice_kernel *kernels;
};

typedef struct offer {
  int rank, index;
} offer;

/* In the order of their ranks. Constant once the kind is open. */
static VECTOR(offer) offers[KINDS];

/* A server without such devices is no failure, as long as another has some. */
static sluice_status open_kind(int kind, const sluice_host *host, int *device_count) {
  plugin_host = host;
  SLUICE_TRY(session_open());
  sluice_status status = SLUICE_OK;
  for (int rank = 1; rank < job_ranks; rank++) {
    call opening = {CALL_OPEN, .object = {rank, kind}, .data = host, .data_bytes = sizeof *host};
    status = call_server(&opening);
    if (status == SLUICE_NOT_FOUND)
      continue;
    SLUICE_TRY(status);
    if (opening.values[0] > MOST_DEVICES_PER_SERVER)
      return PLUGIN_FAIL(SLUICE_UNSUPPORTED, "rank %d has more than %d devices", rank,
                         MOST_DEVICES_PER_SERVER);
    for (int index = 0; index < (int)opening.values[0]; index++)
      *VECTOR_PUSH(&offers[kind]) = (offer){rank, index};
  }
  *device_count = (int)offers[kind].count;
  return *device_count ? SLUICE_OK : status;
}

static call call_about(call_kind asked, int kind, int index) {
  offer offered = offers[kind].items[index];
  return (call){asked, .object = {offered.rank, kind}, .values = {offered.index}};
}

static sluice_status describe_kind(int kind, int index, sluice_device_info *info) {
  sluice_device_info theirs;
  call asking = call_about(CALL_DESCRIBE, kind, index);
  asking.answer = &theirs;
  asking.answer_bytes = sizeof theirs;
  SLUICE_TRY(call_server(&asking));
  *info = (sluice_device_info){.memory_bytes = theirs.memory_bytes,
                               .compute_streams = theirs.compute_streams,
                               .copies_pageable = true,
                               .is_remote = true,
                               .vendor = theirs.vendor};
  int rank = asking.object.rank;
  snprintf(info->name, sizeof info->name, "%.100s on rank %d", theirs.name, rank);
  snprintf(info->architecture, sizeof info->architecture, "%.63s", theirs.architecture);
  snprintf(info->uid, sizeof info->uid, "rank%d-%.47s", rank, theirs.uid);
  return SLUICE_OK;
}

static sluice_status image_fits_kind(int kind, int index, const sluice_image *image) {
  call asking = call_about(CALL_IMAGE_FITS, kind, index);
  asking.data = image->bytes;
  asking.data_bytes = image->size;
  return call_server(&asking);
}

static remote_object made_by(const call *made) {
  return (remote_object){made->object.rank, (uint32_t)made->values[0]};
}

static sluice_status device_open_kind(int kind, int index, sluice_device **device) {
  call opening = call_about(CALL_DEVICE_OPEN, kind, index);
  SLUICE_TRY(call_server(&opening));
  *device = heap_zeroed(sizeof **device);
  (*device)->at = made_by(&opening);
  return SLUICE_OK;
}

static void device_close(sluice_device *device) {
  call_server(&(call){CALL_DEVICE_CLOSE, .object = device->at});
  free(device);
}

static sluice_status module_load(sluice_device *device, const sluice_image *image,
                                 sluice_module **module) {
  call loading = {CALL_MODULE_LOAD, device->at, .data = image->bytes, .data_bytes = image->size};
  SLUICE_TRY(call_server(&loading));
  *module = heap_zeroed(sizeof **module);
  (*module)->at = made_by(&loading);
  session_count_modules(1);
  return SLUICE_OK;
}

static sluice_status module_variable(sluice_module *module, const char *name, void **address,
                                     size_t *bytes) {
  call finding = {CALL_VARIABLE, module->at, .data = name, .data_bytes = strlen(name)};
  SLUICE_TRY(call_server(&finding));
  *address = (void *)finding.values[0];
  *bytes = finding.values[1];
  return SLUICE_OK;
}

static sluice_status module_kernel(sluice_module *module, const char *name,
                                   sluice_kernel **kernel) {
  call finding = {CALL_KERNEL, module->at, .data = name, .data_bytes = strlen(name)};
  SLUICE_TRY(call_server(&finding));
  *kernel = heap_zeroed(sizeof **kernel);
  **kernel = (sluice_kernel){made_by(&finding), module->kernels};
  module->kernels = *kernel;
  return SLUICE_OK;
}

static sluice_status module_start(sluice_module *module, const sluice_module_environment *around) {
  return call_server(&(call){
      CALL_MODULE_START, module->at, .values = {around->device_number, around->device_count},
      .data = around->indirect_functions,
      .data_bytes = around->indirect_function_count * sizeof *around->indirect_functions});
}

static void module_unload(sluice_module *module) {
  call_server(&(call){CALL_MODULE_UNLOAD, .object = module->at});
  for (sluice_kernel *kernel = module->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    free(kernel);
  }
  free(module);
  session_count_modules(-1);
}

/* Copies reach any of rank 0's memory, so what is asked for as pinned is ordinary. */
static sluice_status allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  if (kind == SLUICE_MEMORY_PINNED)
    return posix_memalign(address, ALIGNMENT, bytes ? bytes : 1) ? PLUGIN_NO_HOST_MEMORY()
                                                                 : SLUICE_OK;
  if (kind == SLUICE_MEMORY_SHARED)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the device on rank %d shares no memory with the program; map the data",
                       device->at.rank);
  call allocating = {CALL_ALLOCATE, device->at, .values = {bytes}};
  SLUICE_TRY(call_server(&allocating));
  *address = (void *)allocating.values[0];
  return SLUICE_OK;
}

/* A call, so that nothing is left for the courier after a pause. */
static void release(sluice_device *device, sluice_memory kind, void *address) {
  if (kind == SLUICE_MEMORY_PINNED)
    free(address);
  else
    call_server(&(call){CALL_RELEASE, device->at, .values = {(uintptr_t)address}});
}

static void stop_threads(sluice_device *device) {
  (void)device;
  session_stop_courier();
}

/* These four have no argument that tells the kind. */
#define FUNCTIONS_OF(kind)                                                                         \
  static sluice_status open_##kind(const sluice_host *host, int *device_count) {                   \
    return open_kind(KIND_##kind, host, device_count);                                             \
  }                                                                                                \
  static sluice_status describe_##kind(int index, sluice_device_info *info) {                      \
    return describe_kind(KIND_##kind, index, info);                                                \
  }                                                                                                \
  static sluice_status image_fits_##kind(int index, const sluice_image *image) {                   \
    return image_fits_kind(KIND_##kind, index, image);                                             \
  }                                                                                                \
  static sluice_status device_open_##kind(int index, sluice_device **device) {                     \
    return device_open_kind(KIND_##kind, index, device);                                           \
  }
DEVICE_KINDS(FUNCTIONS_OF)

#define TABLE_OF(kind)                                                                             \
  {.abi = SLUICE_PLUGIN_ABI,                                                                       \
   .name = #kind,                                                                                  \
   .waits_across_devices = true,                                                                   \
   .open = open_##kind,                                                                            \
   .describe = describe_##kind,                                                                    \
   .image_fits = image_fits_##kind,                                                                \
   .device_open = device_open_##kind,                                                              \
   .device_close = device_close,                                                                   \
   .module_load = module_load,                                                                     \
   .module_variable = module_variable,                                                             \
   .module_kernel = module_kernel,                                                                 \
   .module_start = module_start,                                                                   \
   .module_unload = module_unload,                                                                 \
   .allocate = allocate,                                                                           \
   .release = release,                                                                             \
   .stream_create = stream_create,                                                                 \
   .stream_destroy = stream_destroy,                                                               \
   .copy = stream_copy,                                                                            \
   .launch = stream_launch,                                                                        \
   .wait = stream_wait,                                                                            \
   .mark = stream_mark,                                                                            \
   .poll = stream_poll,                                                                            \
   .sync = stream_sync,                                                                            \
   .stop_threads = stop_threads,                                                                   \
   .time = stream_time},
static const sluice_plugin tables[KINDS] = {DEVICE_KINDS(TABLE_OF)};

__attribute__((visibility("default"))) const sluice_plugin *sluice_remote_plugin(const char *name) {
  for (int kind = 0; kind < KINDS; kind++)
    if (strcmp(tables[kind].name, name) == 0)
      return &tables[kind];
  return NULL;
}
