#include "hsa/module.h"

#include "hsa/code_object.h"
#include "hsa/memory.h"
#include "hsa/stream.h"

#include <stdlib.h>
#include <sys/param.h>

/* The defaults are LLVM 19's, but a small GPU gives no more than a share of its memory. */
enum { DEFAULT_STACK_BYTES = 16 << 10, DEFAULT_HEAP_BYTES = 512 << 20, HEAP_SHARE = 64 };

static sluice_status load_code(sluice_module *module) {
  SLUICE_TRY(driver_state());
  HSA_TRY(hsa.code_object_reader_create_from_memory(module->file.bytes, module->file.size,
                                                    &module->reader),
          "read the program's image");
  HSA_TRY(hsa.executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &module->executable),
          "load the program's image");
  hsa_status_t result = hsa.executable_load_agent_code_object(
      module->executable, module->device->gpu->agent, module->reader, NULL, NULL);
  if (result == HSA_STATUS_ERROR_INVALID_CODE_OBJECT)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the HSA runtime refuses the program's image, a code object of version %d; "
                       "install a newer ROCm",
                       code_object_version(&(sluice_image){module->file.bytes, module->file.size}));
  HSA_TRY(result, "load the program's image");
  return driver_check(hsa.executable_freeze(module->executable, NULL), "link the program's image");
}

sluice_status module_load(sluice_device *device, const sluice_image *image,
                          sluice_module **loaded) {
  sluice_module *module = calloc(1, sizeof *module);
  if (!module)
    return PLUGIN_NO_HOST_MEMORY();
  module->device = device;
  sluice_status status = gpu_image_open(image, &module->file);
  if (status == SLUICE_OK)
    status = load_code(module);
  if (status == SLUICE_OK)
    *loaded = module;
  else
    module_unload(module);
  return status;
}

#define READ(symbol, attribute, value)                                                             \
  HSA_TRY(                                                                                         \
      hsa.executable_symbol_get_info((symbol), HSA_EXECUTABLE_SYMBOL_INFO_##attribute, (value)),   \
      "describe a symbol of the program's image")

static sluice_status find_symbol(sluice_module *module, const elf_symbol *in_file,
                                 hsa_symbol_kind_t wanted, const char *name,
                                 hsa_executable_symbol_t *symbol) {
  SLUICE_TRY(driver_state());
  hsa_status_t result = HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
  if (in_file)
    result = hsa.executable_get_symbol_by_name(module->executable, in_file->name,
                                               &module->device->gpu->agent, symbol);
  /* The runtime goes on without a variable that is not found, so no other failure may pass for
   * that. */
  if (result != HSA_STATUS_ERROR_INVALID_SYMBOL_NAME) {
    hsa_symbol_kind_t kind;
    HSA_TRY(result, "find a symbol of the program's image");
    READ(*symbol, TYPE, &kind);
    if (kind == wanted)
      return SLUICE_OK;
  }
  return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the device image has no %s %s",
                     wanted == HSA_SYMBOL_KIND_KERNEL ? "kernel" : "variable", name);
}

/* The size is the file's, for the runtime's has only 32 bits. */
sluice_status module_variable(sluice_module *module, const char *name, void **address,
                              size_t *bytes) {
  const elf_symbol *in_file = elf_find_symbol(&module->file, name);
  hsa_executable_symbol_t symbol;
  uint64_t value = 0;
  SLUICE_TRY(find_symbol(module, in_file, HSA_SYMBOL_KIND_VARIABLE, name, &symbol));
  READ(symbol, VARIABLE_ADDRESS, &value);
  *address = (void *)value;
  *bytes = in_file->entry.st_size;
  return SLUICE_OK;
}

static sluice_status describe_kernel(sluice_module *module, const char *name,
                                     sluice_kernel *kernel) {
  const elf_symbol *descriptor = elf_find_suffixed(&module->file, name, DESCRIPTOR_SUFFIX);
  const elf_symbol *code = elf_find_symbol(&module->file, name);
  hsa_executable_symbol_t symbol;
  bool stack_is_dynamic = false;
  SLUICE_TRY(find_symbol(module, descriptor, HSA_SYMBOL_KIND_KERNEL, name, &symbol));
  READ(symbol, KERNEL_OBJECT, &kernel->object);
  READ(symbol, KERNEL_KERNARG_SEGMENT_SIZE, &kernel->argument_bytes);
  READ(symbol, KERNEL_GROUP_SEGMENT_SIZE, &kernel->shared_bytes);
  READ(symbol, KERNEL_PRIVATE_SEGMENT_SIZE, &kernel->private_bytes);
  READ(symbol, KERNEL_DYNAMIC_CALLSTACK, &stack_is_dynamic);
  uint64_t stack_bytes = plugin_host->stack_bytes ? plugin_host->stack_bytes : DEFAULT_STACK_BYTES;
  if (stack_is_dynamic)
    kernel->private_bytes = MAX(kernel->private_bytes, MIN(stack_bytes, UINT32_MAX));
  if (kernel->argument_bytes > ARGUMENT_CHUNK_BYTES)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED, "kernel %s has more than %d bytes of arguments", name,
                       ARGUMENT_CHUNK_BYTES);

  kernel_environment environment;
  SLUICE_TRY(kernel_environment_read(&module->file, name, &environment));
  kernel->sizing = kernel_sizing_make(&environment, module->device->limits);
  kernel->reduction_bytes = reduction_bytes(&environment);
  kernel->name = (code ? code : descriptor)->name;
  return SLUICE_OK;
}

sluice_status module_kernel(sluice_module *module, const char *name, sluice_kernel **found) {
  sluice_kernel *kernel = calloc(1, sizeof *kernel);
  if (!kernel)
    return PLUGIN_NO_HOST_MEMORY();
  sluice_status status = describe_kernel(module, name, kernel);
  if (status != SLUICE_OK) {
    free(kernel);
    return status;
  }
  /* Only module_unload follows the links. */
  kernel->next = atomic_exchange(&module->kernels, kernel);
  *found = kernel;
  return SLUICE_OK;
}

/* Does one of the two on a stream of its own, and waits for it. */
static sluice_status perform(sluice_device *device, const sluice_copy *copy,
                             const sluice_launch *launch) {
  sluice_stream *stream;
  SLUICE_TRY(stream_create(device, SLUICE_STREAM_BLOCKING, &stream));
  sluice_status status = copy ? stream_copy(stream, copy) : stream_launch(stream, launch);
  if (status == SLUICE_OK)
    status = stream_sync(stream, 1, false);
  stream_destroy(stream);
  return status;
}

static sluice_status write_now(sluice_device *device, void *to, const void *from, size_t bytes) {
  return perform(device, &(sluice_copy){SLUICE_TO_DEVICE, to, from, .bytes = bytes}, NULL);
}

/* The linker has built the arrays that these kernels call. */
static sluice_status run_if_present(sluice_module *module, const char *name) {
  if (!elf_find_suffixed(&module->file, name, DESCRIPTOR_SUFFIX))
    return SLUICE_OK;
  sluice_kernel kernel = {0};
  SLUICE_TRY(describe_kernel(module, name, &kernel));
  return perform(module->device, NULL,
                 &(sluice_launch){.kernel = &kernel, .without_environment = true});
}

/* The device runtime itself calls malloc too, for variables that a team's threads share. */
static sluice_status install_heap(sluice_module *module) {
  const elf_symbol *symbol = elf_find_symbol(&module->file, DEVICE_HEAP_SYMBOL);
  if (!symbol || symbol->entry.st_size != sizeof(device_heap))
    return SLUICE_OK;
  sluice_device *device = module->device;
  void *variable, *start;
  size_t unused, bytes = plugin_host->heap_bytes;
  if (!bytes)
    bytes = MIN(DEFAULT_HEAP_BYTES, device->gpu->memory_bytes / HEAP_SHARE);
  SLUICE_TRY(module_variable(module, DEVICE_HEAP_SYMBOL, &variable, &unused));
  sluice_status status = memory_allocate(device, SLUICE_MEMORY_DEVICE, bytes, &start);
  if (status == SLUICE_NO_MEMORY)
    return PLUGIN_FAIL(status,
                       "AMD GPU %d is out of memory: no room for a heap of %zu bytes; set "
                       "LIBOMPTARGET_HEAP_SIZE lower",
                       device->index, bytes);
  SLUICE_TRY(status);
  module->heap = start;
  device_heap heap = {(uintptr_t)start, (uintptr_t)start + bytes - (uintptr_t)variable};
  return write_now(device, variable, &heap, sizeof heap);
}

sluice_status module_start(sluice_module *module, const sluice_module_environment *around) {
  environment_target target = {.device = module->device,
                               .module = module,
                               .plugin = &sluice_plugin_table,
                               .write = write_now,
                               .clock_hertz = module->device->clock_hertz,
                               .hardware_parallelism = module->device->resident_warps};
  SLUICE_TRY(environment_install(&target, &module->file, around, &module->indirect_table));
  SLUICE_TRY(install_heap(module));
  SLUICE_TRY(run_if_present(module, CONSTRUCTOR_KERNEL));
  module->started = true;
  return SLUICE_OK;
}

void module_unload(sluice_module *module) {
  if (module->started && driver_is_usable())
    run_if_present(module, DESTRUCTOR_KERNEL);
  if (module->indirect_table)
    memory_free(module->indirect_table);
  if (module->heap)
    memory_free(module->heap);
  if (module->executable.handle && driver_is_usable())
    hsa.executable_destroy(module->executable);
  if (module->reader.handle && driver_is_usable())
    hsa.code_object_reader_destroy(module->reader);
  for (sluice_kernel *kernel; (kernel = module->kernels); free(kernel))
    module->kernels = kernel->next;
  elf_close(&module->file);
  free(module);
}
