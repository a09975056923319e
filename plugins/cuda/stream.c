#include "cuda/stream.h"

#include "cuda/module.h"
#include "cuda/peers.h"

#include <stdlib.h>
#include <string.h>

/* What the newest drivers take, less the launch environment. */
enum { MAX_ARGUMENTS = 32764 / 8 - 1 };

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind,
                            sluice_stream **created) {
  DEVICE_ENTER(device);
  CUstream handle;
  enum { HIGHEST = -1000 }; /* the driver clamps it to its range */
  DEVICE_TRY(device,
             kind == SLUICE_STREAM_URGENT
                 ? cuda.StreamCreateWithPriority(&handle, CU_STREAM_NON_BLOCKING, HIGHEST)
                 : cuda.StreamCreate(&handle, CU_STREAM_NON_BLOCKING),
             "create a stream");
  cuda_stream *stream = calloc(1, sizeof *stream);
  if (!stream) {
    cuda.StreamDestroy(handle);
    return PLUGIN_NO_HOST_MEMORY();
  }
  stream->device = device;
  stream->handle = handle;
  stream->kind = kind;
  stream->record_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  timeline_init(&stream->line);
  *created = &stream->line.counters;
  return SLUICE_OK;
}

void stream_destroy(sluice_stream *base) {
  cuda_stream *stream = cuda_stream_of(base);
  bool live = device_enter(stream->device) == CUDA_SUCCESS;
  timeline_destroy(&stream->line);
  timers_destroy(&stream->timers, live);
  /* A launch that failed may have left its preparation queued, and a timer its last event. */
  if (live && (stream->reduction || stream->timers.used))
    cuda.StreamSynchronize(stream->handle);
  reduction_space_release(stream->reduction, stream->device);
  if (live)
    cuda.StreamDestroy(stream->handle);
  free(stream);
}

static CUresult queue_rows(cuda_stream *stream, const sluice_copy *copy) {
  bool inward = copy->direction == SLUICE_TO_DEVICE;
  /* The driver reads only the address that the memory type names. */
  CUDA_MEMCPY2D rows = {.srcMemoryType = inward ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                        .srcHost = copy->from,
                        .srcDevice = (CUdeviceptr)copy->from,
                        .srcPitch = copy->from_pitch,
                        .dstMemoryType = inward ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
                        .dstHost = copy->to,
                        .dstDevice = (CUdeviceptr)copy->to,
                        .dstPitch = copy->to_pitch,
                        .WidthInBytes = copy->bytes / copy->rows,
                        .Height = copy->rows};
  return cuda.Memcpy2DAsync(&rows, stream->handle);
}

static CUresult queue_copy(cuda_stream *stream, const sluice_copy *copy) {
  if (copy->rows)
    return queue_rows(stream, copy);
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
  if (stream->timers.open)
    timing_start(stream);
  if (copy->bytes)
    DEVICE_TRY(stream->device, queue_copy(stream, copy), "copy");
  stream_advance(stream);
  return SLUICE_OK;
}

/* Writes by memset, which carries its value with it: there is no host memory to pin or keep. */
static sluice_status queue_words(cuda_stream *stream, CUdeviceptr to, uint32_t value,
                                 size_t count) {
  return device_check(stream->device, cuda.MemsetD32Async(to, value, count, stream->handle),
                      "prepare a reduction");
}

static sluice_status prepare_reduction(cuda_stream *stream, size_t bytes, uint64_t *environment) {
  SLUICE_TRY(reduction_space_reserve(&stream->reduction, stream->device, bytes));
  reduction_space *space = stream->reduction;
  *environment = (uintptr_t)space->environment;
  if (!space->prepared) {
    CUdeviceptr field = *environment + offsetof(launch_environment, reduction_buffer);
    CUdeviceptr buffer = (CUdeviceptr)space->buffer;
    SLUICE_TRY(queue_words(stream, field, (uint32_t)buffer, 1));
    SLUICE_TRY(queue_words(stream, field + sizeof(uint32_t), (uint32_t)(buffer >> 32), 1));
    space->prepared = true;
  }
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

  if (stream->timers.open)
    timing_start(stream);
  DEVICE_TRY(stream->device,
             cuda.LaunchKernel(kernel->function, shape.blocks[0], shape.blocks[1], shape.blocks[2],
                               shape.threads[0], shape.threads[1], shape.threads[2],
                               shape.dynamic_shared_bytes, stream->handle, NULL,
                               bytes ? extra : NULL),
             "launch the kernel");
  stream_advance(stream);
  return SLUICE_OK;
}
