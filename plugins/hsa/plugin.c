/* AMD GPUs, through ROCm's HSA runtime. */
#include "hsa/code_object.h"
#include "hsa/memory.h"
#include "hsa/module.h"
#include "hsa/stream.h"

#include <inttypes.h>

/* Success keeps the runtime from aborting the process. Another library's fault is left to it, for
 * nobody here would come to report that one. */
static hsa_status_t note_system_event(const hsa_amd_event_t *event, void *unused) {
  (void)unused;
  char cause[64] = "a hardware or memory error";
  if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT)
    snprintf(cause, sizeof cause, "a memory fault at address %#" PRIx64,
             event->memory_fault.virtual_address);
  driver_note_fault(cause);
  return streams_have_unfinished_work() ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

static sluice_status plugin_open(const sluice_host *host, int *device_count) {
  plugin_host = host;
  SLUICE_TRY(driver_open());
  SLUICE_TRY(agents_find());
  /* If another library's handler is in the way, that one reports faults. */
  hsa.amd_register_system_event_handler(note_system_event, NULL);
  *device_count = gpu_count;
  return SLUICE_OK;
}

static void native_handles(sluice_device *device, sluice_stream *stream,
                           sluice_native_handles *handles) {
  *handles =
      (sluice_native_handles){.device = (void *)device->gpu->agent.handle,
                              .stream = stream ? stream_native_queue(stream_of(stream)) : NULL};
}

__attribute__((visibility("default"))) const sluice_plugin sluice_plugin_table = {
    .abi = SLUICE_PLUGIN_ABI,
    .name = "hsa",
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
    .image_architecture = code_object_target,
    .native_handles = native_handles,
    .pin = memory_pin,
    .unpin = memory_unpin,
    .time = timing_request,
    .read_times = timing_read,
};
