/* Answers rank 0's calls from the local plugins. See call_kind for what each one carries. */
#include "server/objects.h"
#include "server/server.h"
#include "server/stream.h"
#include "server/transfer.h"
#include "sluice/remote.h"
#include "support/heap.h"
#include "wire/job.h"
#include "wire/mail.h"
#include "wire/pace.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

typedef struct exchange {
  const call_record *call;
  char *data; /* ends with a zero; null once it has a new owner */
  uint64_t results[2];
  sluice_device_info info;
} exchange;

static struct local_plugin {
  const char *name;
  const sluice_plugin *table;
  int device_count;
#define PLUGIN_NAMED(kind) {.name = #kind},
} plugins[KINDS] = {DEVICE_KINDS(PLUGIN_NAMED)};

static struct local_plugin *plugin_of(const exchange *e) {
  if (e->call->object >= KINDS)
    job_refuse(0, "there is no plugin %u", e->call->object);
  return &plugins[e->call->object];
}

static int index_of(const exchange *e) {
  if (e->call->values[0] >= (uint64_t)plugin_of(e)->device_count)
    job_refuse(0, "there is no %s device %" PRIu64, plugin_of(e)->name, e->call->values[0]);
  return (int)e->call->values[0];
}

static sluice_image image_of(const exchange *e) {
  if (e->call->data_bytes < sizeof(Elf64_Ehdr) || memcmp(e->data, ELFMAG, SELFMAG) != 0)
    job_refuse(0, "its image is no ELF file");
  return (sluice_image){e->data, e->call->data_bytes};
}

static object object_of(const exchange *e, object_kind kind) {
  return object_find(0, e->call->object, kind);
}

static sluice_status open_plugin(exchange *e) {
  struct local_plugin *plugin = plugin_of(e);
  const sluice_host *programs = (const void *)e->data;
  if (e->call->data_bytes != sizeof *programs ||
      (unsigned)programs->cpu_devices > MOST_DEVICES_PER_SERVER)
    job_refuse(0, "it does not hold the program's settings");
  SLUICE_TRY(sluice_lend_plugin(plugin->name, programs, &plugin->table, &plugin->device_count));
  e->results[0] = plugin->device_count;
  return SLUICE_OK;
}

static sluice_status describe(exchange *e) {
  int index = index_of(e);
  return plugin_of(e)->table->describe(index, &e->info);
}

static sluice_status image_fits(exchange *e) {
  int index = index_of(e);
  sluice_image image = image_of(e);
  return plugin_of(e)->table->image_fits(index, &image);
}

static sluice_status device_open(exchange *e) {
  SLUICE_TRY(describe(e));
  served_device opened = {plugin_of(e)->table, .is_in_host_memory = e->info.copies_use_cores};
  SLUICE_TRY(opened.plugin->device_open(index_of(e), &opened.native));
  served_device *device = heap_zeroed(sizeof *device);
  *device = opened;
  e->results[0] = object_add((object){OBJECT_DEVICE, .device = device});
  return SLUICE_OK;
}

static sluice_status device_close(exchange *e) {
  served_device *device = object_of(e, OBJECT_DEVICE).device;
  SLUICE_TRY(transfers_release_device(device));
  device->plugin->device_close(device->native);
  object_remove(e->call->object);
  free(device);
  return SLUICE_OK;
}

static sluice_status module_load(exchange *e) {
  served_device *device = object_of(e, OBJECT_DEVICE).device;
  sluice_image image = image_of(e);
  sluice_module *module;
  SLUICE_TRY(device->plugin->module_load(device->native, &image, &module));
  e->results[0] = object_add((object){OBJECT_MODULE, device, module, .image = e->data});
  e->data = NULL;
  return SLUICE_OK;
}

static sluice_status find_variable(exchange *e) {
  object module = object_of(e, OBJECT_MODULE);
  void *address = NULL;
  SLUICE_TRY(
      module.device->plugin->module_variable(module.native, e->data, &address, &e->results[1]));
  e->results[0] = (uintptr_t)address;
  return SLUICE_OK;
}

static sluice_status find_kernel(exchange *e) {
  object module = object_of(e, OBJECT_MODULE);
  sluice_kernel *kernel;
  SLUICE_TRY(module.device->plugin->module_kernel(module.native, e->data, &kernel));
  e->results[0] =
      object_add((object){OBJECT_KERNEL, module.device, kernel, .module = e->call->object});
  return SLUICE_OK;
}

static sluice_status module_start(exchange *e) {
  object module = object_of(e, OBJECT_MODULE);
  sluice_module_environment around = {(int)e->call->values[0], (int)e->call->values[1],
                                      (const void *)e->data,
                                      e->call->data_bytes / sizeof(sluice_indirect_function)};
  return module.device->plugin->module_start(module.native, &around);
}

static sluice_status module_unload(exchange *e) {
  object module = object_of(e, OBJECT_MODULE);
  module.device->plugin->module_unload(module.native);
  free(module.image);
  object_remove(e->call->object);
  return SLUICE_OK;
}

static sluice_status allocate(exchange *e) {
  served_device *device = object_of(e, OBJECT_DEVICE).device;
  void *address = NULL;
  SLUICE_TRY(
      device->plugin->allocate(device->native, SLUICE_MEMORY_DEVICE, e->call->values[0], &address));
  e->results[0] = (uintptr_t)address;
  return SLUICE_OK;
}

static sluice_status release(exchange *e) {
  served_device *device = object_of(e, OBJECT_DEVICE).device;
  device->plugin->release(device->native, SLUICE_MEMORY_DEVICE, (void *)e->call->values[0]);
  return SLUICE_OK;
}

static sluice_status destroy_stream(exchange *e) {
  streams_destroy(e->call->object);
  return SLUICE_OK;
}

static sluice_status read_clock(exchange *e) {
  e->results[0] = clock_now_ns();
  return SLUICE_OK;
}

static sluice_status (*const answers[CALL_KINDS])(exchange *) = {
    [CALL_OPEN] = open_plugin,
    [CALL_DESCRIBE] = describe,
    [CALL_IMAGE_FITS] = image_fits,
    [CALL_DEVICE_OPEN] = device_open,
    [CALL_DEVICE_CLOSE] = device_close,
    [CALL_MODULE_LOAD] = module_load,
    [CALL_VARIABLE] = find_variable,
    [CALL_KERNEL] = find_kernel,
    [CALL_MODULE_START] = module_start,
    [CALL_MODULE_UNLOAD] = module_unload,
    [CALL_ALLOCATE] = allocate,
    [CALL_RELEASE] = release,
    [CALL_STREAM_DESTROY] = destroy_stream,
    [CALL_CLOCK] = read_clock,
};

static char *receive_data(size_t bytes) {
  flow data = {heap_zeroed(bytes + 1), bytes, 0, TAG_CALL_DATA, .sends = false};
  flow_finish(&data);
  return data.memory;
}

void calls_take(int sender, const void *whole) {
  const call_record *call = whole;
  if (call->call >= CALL_KINDS)
    job_refuse(sender, "there is no call %u", call->call);
  if (call->data_bytes > MOST_CALL_BYTES)
    job_refuse(sender, "its data is larger than the limit of %" PRIu64 " bytes", MOST_CALL_BYTES);
  exchange e = {call, .data = receive_data(call->data_bytes)};
  sluice_status status = answers[call->call](&e);
  free(e.data);

  const void *tail = status ? (const void *)sluice_failure_cause() : &e.info;
  size_t tail_bytes = status ? strlen(tail) : call->call == CALL_DESCRIBE ? sizeof e.info : 0;
  reply_record *reply = mail_add(sender, RECORD_REPLY, sizeof *reply + tail_bytes);
  reply->status = status;
  memcpy(reply->values, e.results, sizeof reply->values);
  memcpy(reply->tail, tail, tail_bytes);
}
