#include "cuda/stream.h"

#include "cuda/module.h"
#include "cuda/peers.h"

#include <stdlib.h>
#include <string.h>

enum {
  MAX_ARGUMENTS = 32764 / 8 - 1, /* what the newest drivers take, less the launch environment */
  REDUCTION_BUFFER_OFFSET = 256,
  SMALLEST_REDUCTION_BUFFER = 64 << 10,
};

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind,
                            sluice_stream **created) {
  static _Atomic uint64_t last_id;
  DEVICE_ENTER(device);
  CUstream handle;
  DEVICE_TRY(device, cuda.StreamCreate(&handle, CU_STREAM_NON_BLOCKING), "create a stream");
  cuda_stream *stream = calloc(1, sizeof *stream);
  if (!stream) {
    cuda.StreamDestroy(handle);
    return PLUGIN_NO_HOST_MEMORY();
  }
  stream->device = device;
  stream->handle = handle;
  stream->kind = kind;
  stream->id = atomic_fetch_add(&last_id, 1) + 1;
  marks_init(&stream->marks, &device->spare_marks);
  *created = &stream->counters;
  return SLUICE_OK;
}

void stream_destroy(sluice_stream *base) {
  cuda_stream *stream = cuda_stream_of(base);
  bool live = device_enter(stream->device) == CUDA_SUCCESS;
  marks_destroy(&stream->marks);
  /* A launch that failed may have left its preparation queued. */
  if (live && stream->reduction)
    cuda.StreamSynchronize(stream->handle);
  for (reduction_space *space = stream->reduction, *next; space; space = next) {
    next = space->outgrown;
    memory_release(stream->device, SLUICE_MEMORY_DEVICE, space->memory);
    free(space);
  }
  if (live)
    cuda.StreamDestroy(stream->handle);
  free(stream);
}

static CUresult queue_copy(cuda_stream *stream, const sluice_copy *copy) {
  CUdeviceptr to = (CUdeviceptr)copy->to, from = (CUdeviceptr)copy->from;
  if (copy->direction == SLUICE_TO_DEVICE)
    return cuda.MemcpyHtoDAsync(to, copy->from, copy->bytes, stream->handle);
  if (copy->direction == SLUICE_TO_HOST)
    return cuda.MemcpyDtoHAsync(copy->to, from, copy->bytes, stream->handle);
  if (copy->from_device == stream->device)
    return cuda.MemcpyDtoDAsync(to, from, copy->bytes, stream->handle);
  peers_connect(stream->device, copy->from_device);
  return cuda.MemcpyPeerAsync(to, stream->device->context, from, copy->from_device->context,
                              copy->bytes, stream->handle);
}

sluice_status stream_copy(sluice_stream *base, const sluice_copy *copy) {
  cuda_stream *stream = cuda_stream_of(base);
  DEVICE_ENTER(stream->device);
  if (copy->bytes)
    DEVICE_TRY(stream->device, queue_copy(stream, copy), "copy");
  timeline_advance(stream);
  return SLUICE_OK;
}

/* Writes by memset, which carries its value with it: there is no host memory to pin or keep. */
static sluice_status queue_words(cuda_stream *stream, CUdeviceptr to, uint32_t value,
                                 size_t count) {
  return device_check(stream->device, cuda.MemsetD32Async(to, value, count, stream->handle),
                      "prepare a reduction");
}

static sluice_status grow_reduction(cuda_stream *stream, size_t needed) {
  size_t bytes = SMALLEST_REDUCTION_BUFFER;
  while (bytes < needed)
    bytes *= 2;
  reduction_space *space = calloc(1, sizeof *space);
  if (!space)
    return PLUGIN_NO_HOST_MEMORY();
  sluice_status status = memory_allocate(stream->device, SLUICE_MEMORY_DEVICE,
                                         REDUCTION_BUFFER_OFFSET + bytes, &space->memory);
  if (status != SLUICE_OK) {
    free(space);
    return status;
  }
  space->outgrown = stream->reduction;
  stream->reduction = space;

  CUdeviceptr field = (CUdeviceptr)space->memory + offsetof(launch_environment, reduction_buffer);
  CUdeviceptr buffer = (CUdeviceptr)space->memory + REDUCTION_BUFFER_OFFSET;
  SLUICE_TRY(queue_words(stream, field, (uint32_t)buffer, 1));
  SLUICE_TRY(queue_words(stream, field + sizeof(uint32_t), (uint32_t)(buffer >> 32), 1));
  space->buffer_bytes = bytes;
  return SLUICE_OK;
}

/* A stream runs one kernel at a time, so its kernels can take turns with one launch environment. */
static sluice_status prepare_reduction(cuda_stream *stream, size_t bytes, uint64_t *environment) {
  if (!stream->reduction || stream->reduction->buffer_bytes < bytes)
    SLUICE_TRY(grow_reduction(stream, bytes));
  *environment = (uintptr_t)stream->reduction->memory;
  return queue_words(stream, *environment + offsetof(launch_environment, counters), 0, 2);
}

sluice_status stream_launch(sluice_stream *base, const sluice_launch *launch) {
  cuda_stream *stream = cuda_stream_of(base);
  sluice_kernel *kernel = launch->kernel;
  if (launch->argument_count > MAX_ARGUMENTS)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED, "kernel %s has %u arguments, and CUDA takes at most %d",
                       kernel->name, launch->argument_count, MAX_ARGUMENTS);
  DEVICE_ENTER(stream->device);
  launch_shape shape = launch_shape_choose(&kernel->sizing, launch);
  if (shape.dynamic_shared_bytes > atomic_load(&kernel->dynamic_shared_limit))
    SLUICE_TRY(kernel_allow_shared(kernel, shape.dynamic_shared_bytes));

  uint64_t parameters[1 + launch->argument_count];
  parameters[0] = NO_LAUNCH_ENVIRONMENT;
  size_t first = launch->without_environment;
  if (kernel->reduction_bytes && !first)
    SLUICE_TRY(prepare_reduction(stream, kernel->reduction_bytes, &parameters[0]));
  for (uint32_t i = 0; i < launch->argument_count; i++)
    parameters[1 + i] = (uintptr_t)launch->bases[i];
  size_t bytes = sizeof parameters - first * sizeof *parameters;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters + first, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &bytes, CU_LAUNCH_PARAM_END};

  DEVICE_TRY(stream->device,
             cuda.LaunchKernel(kernel->function, shape.blocks[0], shape.blocks[1], shape.blocks[2],
                               shape.threads[0], shape.threads[1], shape.threads[2],
                               shape.dynamic_shared_bytes, stream->handle, NULL,
                               bytes ? extra : NULL),
             "launch the kernel");
  timeline_advance(stream);
  return SLUICE_OK;
}
