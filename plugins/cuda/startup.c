/* The work that starts and ends a module: writing to it, and its constructors and destructors.
 *
 * It runs on a stream of its own. The driver's synchronous copies use the NULL stream, which ours
 * are not ordered with, and may return before the bytes have arrived. */
#include "cuda/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sluice_status begin(sluice_device *device, CUstream *stream) {
  DEVICE_ENTER(device);
  return device_check(device, cuda.StreamCreate(stream, CU_STREAM_NON_BLOCKING), "create a stream");
}

/* Waits for whatever was queued, even if queueing the rest failed with `status`. */
static sluice_status finish(sluice_device *device, CUstream stream, sluice_status status) {
  CUresult result = cuda.StreamSynchronize(stream);
  cuda.StreamDestroy(stream);
  if (result == CUDA_SUCCESS)
    return status;
  atomic_store(&device->fault, result); /* the work may still use its memory */
  cuda_report(result, "prepare the program's image");
  return SLUICE_FAILED;
}

sluice_status startup_write(sluice_device *device, void *to, const void *from, size_t bytes) {
  CUstream stream;
  SLUICE_TRY(begin(device, &stream));
  CUresult result = cuda.MemcpyHtoDAsync((CUdeviceptr)to, from, bytes, stream);
  return finish(device, stream, device_check(device, result, "write to the program's image"));
}

/* NVIDIA's linker builds no .init_array. The compiler leaves one variable for each function,
 * __PHASE_array_object_NAME_HASH_PRIORITY, and a kernel that calls an array that the host builds.
 */
typedef struct function_list {
  const char *phase;
  const elf_symbol **objects;
  size_t count;
  void *array; /* on the device */
} function_list;

static long priority_of(const elf_symbol *object) {
  return strtol(strrchr(object->name, '_') + 1, NULL, 10);
}

static int by_priority(const void *left, const void *right) {
  const elf_symbol *a = *(const elf_symbol *const *)left, *b = *(const elf_symbol *const *)right;
  if (priority_of(a) != priority_of(b))
    return priority_of(a) < priority_of(b) ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

static void collect(const elf_file *file, function_list *list) {
  char prefix[32];
  int length = snprintf(prefix, sizeof prefix, "__%s_array_object_", list->phase);
  for (size_t i = 0; i < file->symbol_count; i++)
    if (strncmp(file->symbols[i].name, prefix, length) == 0)
      list->objects[list->count++] = &file->symbols[i];
  qsort(list->objects, list->count, sizeof *list->objects, by_priority);
}

static sluice_status write_bound(sluice_module *module, const function_list *list,
                                 const char *which, size_t index) {
  char name[32];
  snprintf(name, sizeof name, "__%s_array_%s", list->phase, which);
  void *variable, *value = (void **)list->array + index;
  size_t bytes;
  SLUICE_TRY(module_variable(module, name, &variable, &bytes));
  return startup_write(module->device, variable, &value, sizeof value);
}

static sluice_status queue_calls(sluice_module *module, const function_list *list,
                                 const char *kernel_name, CUstream stream) {
  sluice_device *device = module->device;
  sluice_kernel *kernel;
  SLUICE_TRY(module_kernel(module, kernel_name, &kernel));
  SLUICE_TRY(write_bound(module, list, "start", 0));
  SLUICE_TRY(write_bound(module, list, "end", list->count));
  for (size_t i = 0; i < list->count; i++) {
    void *object;
    size_t bytes;
    SLUICE_TRY(module_variable(module, list->objects[i]->name, &object, &bytes));
    DEVICE_TRY(device,
               cuda.MemcpyDtoDAsync((CUdeviceptr)((void **)list->array + i), (CUdeviceptr)object,
                                    sizeof(void *), stream),
               "list the image's constructors and destructors");
  }
  return device_check(device,
                      cuda.LaunchKernel(kernel->function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL),
                      "run the image's constructors or destructors");
}

static sluice_status call_all(sluice_module *module, function_list *list, const char *kernel_name) {
  sluice_device *device = module->device;
  SLUICE_TRY(
      memory_allocate(device, SLUICE_MEMORY_DEVICE, list->count * sizeof(void *), &list->array));
  CUstream stream;
  sluice_status status = begin(device, &stream);
  if (status == SLUICE_OK)
    status = finish(device, stream, queue_calls(module, list, kernel_name, stream));
  if (atomic_load(&device->fault) == CUDA_SUCCESS)
    memory_release(device, SLUICE_MEMORY_DEVICE, list->array);
  return status;
}

sluice_status startup_run(sluice_module *module, const char *phase) {
  const elf_symbol *kernel = elf_find_suffixed(&module->file, "nvptx$device$", phase);
  if (!kernel)
    return SLUICE_OK;
  function_list list = {.phase = phase,
                        .objects = calloc(module->file.symbol_count, sizeof *list.objects)};
  if (!list.objects)
    return PLUGIN_NO_HOST_MEMORY();
  collect(&module->file, &list);
  sluice_status status = list.count ? call_all(module, &list, kernel->name) : SLUICE_OK;
  free(list.objects);
  return status;
}
