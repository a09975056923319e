#include "common/environment.h"

#include "common/host.h"
#include "support/heap.h"

#include <string.h>

static sluice_status check_expectations(const elf_file *file) {
  /* A kernel that calls the host through one of these spins until a server answers. */
  static const char *const rpc_clients[] = {"__llvm_rpc_client", "__llvm_libc_rpc_client"};
  for (size_t i = 0; i < COUNT_OF(rpc_clients); i++)
    if (elf_find_symbol(file, rpc_clients[i]))
      return PLUGIN_FAIL(
          SLUICE_UNSUPPORTED,
          "the device image defines %s: it calls the host through LLVM's RPC "
          "service, which Sluice does not provide; link it without the GPU C library",
          rpc_clients[i]);
  const elf_symbol *environment = elf_find_symbol(file, DEVICE_ENVIRONMENT_SYMBOL);
  if (environment && environment->entry.st_size != sizeof(device_environment))
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the device image's " DEVICE_ENVIRONMENT_SYMBOL
                       " has %zu bytes, not %zu; build the program with LLVM 19 to 22",
                       (size_t)environment->entry.st_size, sizeof(device_environment));
  return SLUICE_OK;
}

sluice_status gpu_image_open(const sluice_image *image, elf_file *file) {
  const char *fault = elf_open(file, image->bytes, image->size);
  if (fault)
    return PLUGIN_FAIL(SLUICE_INVALID, "the device image cannot be read: %s", fault);
  sluice_status status = check_expectations(file);
  if (status != SLUICE_OK)
    elf_close(file);
  return status;
}

static bool is_known(uint8_t mode) {
  return mode <= MODE_GENERIC_SPMD || mode == MODE_SPMD_NO_LOOP;
}

sluice_status kernel_environment_read(const elf_file *file, const char *kernel,
                                      kernel_environment *environment) {
  *environment = (kernel_environment){.mode = MODE_BARE};
  const elf_symbol *symbol = elf_find_suffixed(file, kernel, KERNEL_ENVIRONMENT_SUFFIX);
  if (!symbol)
    return SLUICE_OK;
  if (symbol->contents && symbol->entry.st_size == sizeof *environment) {
    memcpy(environment, symbol->contents, sizeof *environment);
    if (is_known(environment->mode))
      return SLUICE_OK;
  }
  return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                     "the environment of kernel %s has an unknown layout; build the program with "
                     "LLVM 19 to 22",
                     kernel);
}

sluice_status environment_install(const environment_target *target, const elf_file *file,
                                  const sluice_module_environment *around, void **table) {
  if (!elf_find_symbol(file, DEVICE_ENVIRONMENT_SYMBOL))
    return SLUICE_OK;
  void *address;
  size_t bytes;
  SLUICE_TRY(
      target->plugin->module_variable(target->module, DEVICE_ENVIRONMENT_SYMBOL, &address, &bytes));

  size_t table_bytes = around->indirect_function_count * sizeof *around->indirect_functions;
  if (table_bytes) {
    SLUICE_TRY(target->plugin->allocate(target->device, SLUICE_MEMORY_DEVICE, table_bytes, table));
    SLUICE_TRY(target->write(target->device, *table, around->indirect_functions, table_bytes));
  }
  device_environment environment = {
      .debug = plugin_host->device_debug,
      .device_count = around->device_count,
      .device_number = around->device_number,
      .dynamic_shared_bytes = plugin_host->dynamic_shared_bytes,
      .clock_hertz = target->clock_hertz,
      .indirect_table = table_bytes ? (uintptr_t)*table : 0,
      .indirect_count = around->indirect_function_count,
      .hardware_parallelism = target->hardware_parallelism,
  };
  return target->write(target->device, address, &environment, sizeof environment);
}
