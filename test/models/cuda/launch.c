#include "module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct launch {
  model_operation operation;
  CUcontext context;
  kernel_call call;
} launch;

static uint64_t read_bound(const model_image *image, const char *phase, const char *which) {
  char name[32];
  snprintf(name, sizeof name, "__%s_array_%s", phase, which);
  const region *variable = image_variable(image, name);
  MODEL_REQUIRE(variable, "the image has no %s", name);
  return *(const uint64_t *)variable->start;
}

/* The real kernel calls an array that the host has built. It must hold the value of each
 * __PHASE_array_object_NAME_PRIORITY once, by rising priority. */
static void check_function_array(const model_image *image, const char *phase) {
  MODEL_LOCKED();
  char prefix[32];
  int length = snprintf(prefix, sizeof prefix, "__%s_array_object_", phase);
  const char **array = (const char **)read_bound(image, phase, "start");
  size_t count = (const char **)read_bound(image, phase, "end") - array, objects = 0;
  MODEL_REQUIRE(!count || region_is_on_device(region_holding(array, count * sizeof *array, phase)),
                "the %s array is not in device memory", phase);
  for (size_t i = 0; i < image->file.symbol_count; i++) {
    const char *name = image->file.symbols[i].name;
    if (strncmp(name, prefix, length) != 0)
      continue;
    objects++;
    size_t index = 0;
    while (index < count && array[index] != name)
      index++;
    MODEL_REQUIRE(index < count, "the %s array lacks %s", phase, name);
  }
  MODEL_REQUIRE(objects == count, "the %s array has %zu entries, not %zu", phase, count, objects);
  for (size_t i = 1; i < count; i++)
    MODEL_REQUIRE(strtol(strrchr(array[i - 1], '_') + 1, NULL, 10) <=
                      strtol(strrchr(array[i], '_') + 1, NULL, 10),
                  "the %s array is not in order of priority", phase);
}

static void run_launch(model_operation *operation) {
  launch *self = (launch *)operation;
  if (self->context->fault)
    return;
  if (self->call.role != KERNEL_ORDINARY)
    check_function_array(self->call.image, self->call.role == KERNEL_CONSTRUCTS ? "init" : "fini");
  if (!kernel_call_run(&self->call))
    self->context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
}

static void finish_launch(model_operation *operation) {
  kernel_call_end(&((launch *)operation)->call);
}

static const char *packed_parameters(CUfunction function, void **extra) {
  const char *buffer = NULL;
  size_t bytes = 0;
  for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = extra[1];
    else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
      bytes = *(const size_t *)extra[1];
    else
      model_misuse("cuLaunchKernel: unknown entry in `extra`");
  }
  MODEL_REQUIRE(bytes == function->parameter_bytes && (buffer || !bytes),
                "cuLaunchKernel: %s takes %u bytes of parameters, not %zu", function->name,
                function->parameter_bytes, bytes);
  return buffer;
}

static void read_parameters(CUfunction function, void **pointers, void **extra, uint64_t *words) {
  MODEL_REQUIRE(!pointers || !extra, "cuLaunchKernel: parameters are given in two ways");
  const char *packed = pointers ? NULL : packed_parameters(function, extra);
  for (unsigned i = 0; (pointers || packed) && i < function->parameter_count; i++) {
    words[i] = 0;
    memcpy(&words[i], pointers ? pointers[i] : packed + function->parameters[i].offset,
           function->parameters[i].bytes);
  }
}

static bool is_possible(CUfunction function, const launch_shape *shape) {
  const uint32_t *blocks = shape->blocks, *threads = shape->threads;
  uint64_t block_size = (uint64_t)threads[0] * threads[1] * threads[2];
  return blocks[0] && blocks[0] <= INT32_MAX && blocks[1] && blocks[1] <= UINT16_MAX && blocks[2] &&
         blocks[2] <= UINT16_MAX && block_size && block_size <= function->max_threads &&
         threads[2] <= 64 && shape->dynamic_shared_bytes <= function->dynamic_shared_limit;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
  /* The stream decides the context: LLVM's plugin launches from threads that have none. */
  DRIVER_CALL();
  CUstream stream = stream_resolve(hStream, NULL, __func__);
  CUcontext context = stream->handle.context;
  CUDA_TRY(context->fault);
  stream_make_room(stream);
  handle_check(f, HANDLE_FUNCTION, context, __func__);
  launch_shape shape = {
      {gridDimX, gridDimY, gridDimZ}, {blockDimX, blockDimY, blockDimZ}, sharedMemBytes};
  if (!is_possible(f, &shape))
    return CUDA_ERROR_INVALID_VALUE;
  uint64_t words[MAX_PARAMETERS];
  read_parameters(f, kernelParams, extra, words);

  launch *made = model_new(sizeof *made);
  made->operation = (model_operation){.run = run_launch, .finish = finish_launch};
  made->context = context;
  kernel_call_begin(&made->call, f->module->image, f->name, f->role, words, f->parameter_count);
  stream_submit(stream, &made->operation);
  kernel_call_log(&made->call, made->operation.number, stream->queue.id, &shape);
  return CUDA_SUCCESS;
}
