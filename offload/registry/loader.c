#include "registry/loader.h"

#include "base/lock.h"
#include "observe/observe.h"
#include "sched/issue.h"

static sluice_status copy_now(struct device *device, sluice_direction direction, void *to,
                              const void *from, size_t bytes) {
  operation op = {.construct.kind = CONSTRUCT_COPY,
                  .device = device,
                  .is_internal = true,
                  .box = {.direction = direction, .to = to, .from = from, .run_bytes = bytes}};
  return issue_blocking(&op);
}

static void map_for_good(struct device *device, const struct library *library, const void *host,
                         size_t bytes, void *address) {
  lock(&device->lock);
  if (!table_find(&device->table, (uintptr_t)host, bytes)) /* weak symbols repeat */
    table_add(&device->table, (uintptr_t)host, bytes, address, MAPPED_GLOBAL)->library = library;
  unlock(&device->lock);
}

typedef VECTOR(sluice_indirect_function) indirect_functions;

/* A kernel that the image lacks is an error when it is launched, and a variable that it lacks is
 * one that no kernel uses. */
static sluice_status bind_entry(struct library *library, struct device *device,
                                const struct entry *entry, indirect_functions *indirect) {
  struct placement *placement = library_placement(library, device->descriptor.number);
  void *address = NULL;
  size_t bytes = 0;
  sluice_status status =
      entry->kind == ENTRY_KERNEL
          ? device->plugin->module_kernel(placement->module, entry->name,
                                          &placement->kernels[entry - library->entries.items])
          : device->plugin->module_variable(placement->module, entry->name, &address, &bytes);
  if (status || entry->kind == ENTRY_KERNEL)
    return status == SLUICE_NOT_FOUND ? SLUICE_OK : status;
  if (bytes && bytes < entry->bytes)
    return fail(SLUICE_INVALID, "variable '%s' has %zu bytes on the host but %zu on the device",
                entry->name, entry->bytes, bytes);
  if (entry->kind == ENTRY_VARIABLE) {
    map_for_good(device, library, entry->address, entry->bytes, address);
    /* Under unified shared memory the variable is a pointer to the host's copy. */
    return library->requirements & TGT_REQUIRES_UNIFIED_SHARED_MEMORY
               ? copy_now(device, SLUICE_TO_DEVICE, address, entry->address, entry->bytes)
               : SLUICE_OK;
  }
  sluice_indirect_function *function = VECTOR_PUSH(indirect);
  function->host = entry->address;
  SLUICE_TRY(copy_now(device, SLUICE_TO_HOST, &function->device, address, sizeof function->device));
  map_for_good(device, library, function->host, 1, function->device); /* for kernel arguments */
  return SLUICE_OK;
}

static void release(struct library *library, struct device *device, bool is_idle) {
  struct placement *placement = library_placement(library, device->descriptor.number);
  lock(&device->lock);
  VECTOR_FOREACH (entry, &library->entries) {
    struct mapping *mapping = table_find(&device->table, (uintptr_t)entry->address, 1);
    if (mapping && mapping->origin == MAPPED_GLOBAL && mapping->library == library)
      table_remove(&device->table, mapping);
  }
  unlock(&device->lock);
  if (is_idle)
    device->plugin->module_unload(placement->module);
  free(placement->kernels);
  placement->module = NULL;
  placement->kernels = NULL;
}

sluice_status loader_load(struct library *library, struct device *device) {
  struct placement *placement = library_placement(library, device->descriptor.number);
  if (!placement->image.bytes || placement->module)
    return SLUICE_OK;
  SLUICE_TRY(device->plugin->module_load(device->native, &placement->image, &placement->module));
  placement->kernels = heap_zeroed((library->entries.count + 1) * sizeof(void *));
  indirect_functions indirect = {0};
  sluice_status status = SLUICE_OK;
  VECTOR_FOREACH (entry, &library->entries)
    status = status ? status : bind_entry(library, device, entry, &indirect);
  sluice_module_environment around = {device->descriptor.number, devices_count(), indirect.items,
                                      indirect.count};
  if (!status)
    status = device->plugin->module_start(placement->module, &around);
  free(indirect.items);
  if (status) {
    phrase cause = phrase_of("%s", failure_cause());
    release(library, device, true);
    return fail(status, "%s", cause.text);
  }
  observe_image_loaded(device, placement->image);
  return SLUICE_OK;
}

void loader_unload(struct library *library, struct device *device, bool is_idle) {
  struct placement *placement = library_placement(library, device->descriptor.number);
  if (!placement->module)
    return;
  observe_image_unloaded(device, placement->image);
  release(library, device, is_idle);
}
