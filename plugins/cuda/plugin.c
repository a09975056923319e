/* NVIDIA GPUs, through the CUDA Driver API. */
#include "cuda/module.h"
#include "cuda/stream.h"

static sluice_status plugin_open(const sluice_host *host, int *device_count) {
  plugin_host = host;
  SLUICE_TRY(cuda_driver_open());
  CUDA_TRY(cuda.DeviceGetCount(device_count), "count the devices");
  if (*device_count == 0)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the CUDA driver sees no device");
  return SLUICE_OK;
}

static void native_handles(sluice_device *device, sluice_stream *stream,
                           sluice_native_handles *handles) {
  /* The program is about to use them, and the CUDA runtime works in the current context. */
  device_enter(device);
  *handles = (sluice_native_handles){.device = (void *)(intptr_t)device->handle,
                                     .context = device->context,
                                     .stream = stream ? cuda_stream_of(stream)->handle : NULL};
}

__attribute__((visibility("default"))) const sluice_plugin sluice_plugin_table = {
    .abi = SLUICE_PLUGIN_ABI,
    .name = "cuda",
    .waits_across_devices = true,
    .open = plugin_open,
    .describe = device_describe,
    .image_fits = device_fits_image,
    .device_open = device_open,
    .device_close = device_close,
    .module_load = module_load,
    .module_variable = module_variable,
    .module_kernel = module_kernel,
    .module_start = module_start,
    .module_unload = module_unload,
    .allocate = memory_allocate,
    .release = memory_release,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .copy = stream_copy,
    .launch = stream_launch,
    .wait = stream_wait,
    .mark = stream_mark,
    .poll = stream_poll,
    .sync = stream_sync,
    .image_architecture = image_architecture,
    .native_handles = native_handles,
    .is_pinned = memory_is_pinned,
    .pin = memory_pin,
    .unpin = memory_unpin,
    .time = timing_request,
    .read_times = timing_read,
};
