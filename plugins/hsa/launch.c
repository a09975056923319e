/* Turns a launch into a dispatch packet and its arguments. */
#include "hsa/code_object.h"
#include "hsa/module.h"
#include "hsa/stream.h"

#include <sys/param.h>

/* The hardware checks none of this before it is too late to say which kernel it was. */
static sluice_status check_shape(const sluice_device *device, const sluice_kernel *kernel,
                                 const launch_shape *shape) {
  uint64_t threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    if ((threads *= shape->threads[axis]) > device->limits.max_threads)
      return PLUGIN_FAIL(SLUICE_INVALID, "kernel %s asks for more than %u threads in a team",
                         kernel->name, device->limits.max_threads);
    if ((uint64_t)shape->blocks[axis] * shape->threads[axis] > UINT32_MAX)
      return PLUGIN_FAIL(SLUICE_INVALID, "kernel %s asks for more than %u threads in all",
                         kernel->name, UINT32_MAX);
  }
  if ((uint64_t)kernel->shared_bytes + shape->dynamic_shared_bytes > device->gpu->shared_bytes)
    return PLUGIN_FAIL(SLUICE_INVALID,
                       "kernel %s asks for %u bytes of dynamic shared memory, which is more than "
                       "the device has",
                       kernel->name, shape->dynamic_shared_bytes);
  return SLUICE_OK;
}

/* It cannot stay in host memory: the atomic increment of its counters does not cross PCIe. */
static sluice_status prepare_reduction(gpu_stream *stream, size_t bytes, uint64_t *environment) {
  const gpu *owner = stream->device->gpu;
  launch_environment *fresh;
  SLUICE_TRY(reduction_space_reserve(&stream->reduction, stream->device, bytes));
  SLUICE_TRY(arguments_take(&stream->arguments, &stream->line, sizeof *fresh, (void **)&fresh));
  *fresh = (launch_environment){.reduction_buffer = (uintptr_t)stream->reduction->buffer};
  *environment = (uintptr_t)stream->reduction->environment;
  engine_copy copy = {stream->reduction->environment, owner->agent, fresh, owner->host,
                      sizeof *fresh};
  return stream_push_step(stream, &copy, NULL);
}

static uint16_t dimensions_of(const launch_shape *shape) {
  uint16_t count = 3;
  while (count > 1 && shape->blocks[count - 1] == 1 && shape->threads[count - 1] == 1)
    count--;
  return count;
}

static void write_hidden(char *to, size_t room, const launch_shape *shape) {
  hidden_arguments hidden = {.dimensions = dimensions_of(shape),
                             .dynamic_shared_bytes = shape->dynamic_shared_bytes};
  for (int axis = 0; axis < 3; axis++) {
    hidden.blocks[axis] = shape->blocks[axis];
    hidden.threads[axis] = shape->threads[axis];
  }
  memcpy(to, &hidden, MIN(room, sizeof hidden));
}

static sluice_status write_arguments(gpu_stream *stream, const sluice_launch *launch,
                                     const launch_shape *shape, void **written) {
  const sluice_kernel *kernel = launch->kernel;
  size_t count = (size_t)launch->argument_count + !launch->without_environment;
  uint64_t *words;
  if (count * sizeof *words > kernel->argument_bytes)
    return PLUGIN_FAIL(SLUICE_INVALID, "kernel %s is given more arguments than it takes",
                       kernel->name);
  SLUICE_TRY(arguments_take(&stream->arguments, &stream->line, kernel->argument_bytes, written));
  words = *written;
  if (!launch->without_environment) {
    *words = NO_LAUNCH_ENVIRONMENT;
    if (kernel->reduction_bytes)
      SLUICE_TRY(prepare_reduction(stream, kernel->reduction_bytes, words));
    words++;
  }
  for (uint32_t i = 0; i < launch->argument_count; i++)
    *words++ = (uintptr_t)launch->bases[i];
  write_hidden((char *)words, kernel->argument_bytes - count * sizeof *words, shape);
  return SLUICE_OK;
}

sluice_status stream_launch(sluice_stream *base, const sluice_launch *launch) {
  gpu_stream *stream = stream_of(base);
  const sluice_kernel *kernel = launch->kernel;
  launch_shape shape = launch_shape_choose(&kernel->sizing, launch);
  void *arguments;
  SLUICE_TRY(driver_state());
  SLUICE_TRY(check_shape(stream->device, kernel, &shape));
  SLUICE_TRY(write_arguments(stream, launch, &shape, &arguments));
  hsa_kernel_dispatch_packet_t packet = {
      .setup = dimensions_of(&shape) << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
      .workgroup_size_x = shape.threads[0],
      .workgroup_size_y = shape.threads[1],
      .workgroup_size_z = shape.threads[2],
      .grid_size_x = shape.blocks[0] * shape.threads[0],
      .grid_size_y = shape.blocks[1] * shape.threads[1],
      .grid_size_z = shape.blocks[2] * shape.threads[2],
      .private_segment_size = kernel->private_bytes,
      .group_segment_size = kernel->shared_bytes + shape.dynamic_shared_bytes,
      .kernel_object = kernel->object,
      .kernarg_address = arguments,
  };
  return stream_push_packet(stream, &packet);
}
