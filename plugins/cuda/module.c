#include "cuda/module.h"

#include "cuda/cubin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The device runtime's clock counts nanoseconds. */
enum { CLOCK_HERTZ = 1000000000 };

static sluice_status load_cubin(sluice_module *module) {
  sluice_device *device = module->device;
  DEVICE_ENTER(device);
  CUresult result = cuda.ModuleLoadData(&module->handle, module->file.bytes);
  int version = 0;
  if ((result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_NO_BINARY_FOR_GPU) &&
      module->file.header.e_ident[EI_ABIVERSION] >= CUBIN_NEW_ABI &&
      cuda.DriverGetVersion(&version) == CUDA_SUCCESS && version < 13000)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the CUDA %d.%d driver refuses the program's image, which a newer toolkit "
                       "built; update the driver or build with its toolkit",
                       version / 1000, version % 1000 / 10);
  return device_check(device, result, "load the program's image");
}

sluice_status module_load(sluice_device *device, const sluice_image *image,
                          sluice_module **loaded) {
  sluice_module *module = calloc(1, sizeof *module);
  if (!module)
    return PLUGIN_NO_HOST_MEMORY();
  module->device = device;
  sluice_status status = gpu_image_open(image, &module->file);
  if (status == SLUICE_OK)
    status = load_cubin(module);
  if (status == SLUICE_OK) {
    if (memmem(image->bytes, image->size, "vprintf", sizeof "vprintf"))
      atomic_store(&device->prints, true);
    *loaded = module;
  } else {
    elf_close(&module->file);
    free(module);
  }
  return status;
}

sluice_status module_variable(sluice_module *module, const char *name, void **address,
                              size_t *bytes) {
  DEVICE_ENTER(module->device);
  CUdeviceptr pointer = 0;
  CUresult result = cuda.ModuleGetGlobal(&pointer, bytes, module->handle, name);
  if (result == CUDA_ERROR_NOT_FOUND)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the device image has no variable %s", name);
  DEVICE_TRY(module->device, result, "find a variable");
  *address = (void *)pointer;
  return SLUICE_OK;
}

static sluice_status describe_kernel(sluice_module *module, const char *name,
                                     sluice_kernel *kernel) {
  sluice_device *device = module->device;
  DEVICE_ENTER(device);
  /* This also loads the kernel's code, which its first launch would otherwise stall for. */
  const elf_symbol *symbol = elf_find_symbol(&module->file, name);
  CUresult result = cuda.ModuleGetFunction(&kernel->function, module->handle, name);
  if (!symbol || result == CUDA_ERROR_NOT_FOUND)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the device image has no kernel %s", name);
  DEVICE_TRY(device, result, "load a kernel");

  int threads = 0, shared = 0;
  DEVICE_TRY(
      device,
      cuda.FuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->function),
      "read a kernel's limits");
  DEVICE_TRY(device,
             cuda.FuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   kernel->function),
             "read a kernel's limits");
  kernel_environment environment;
  SLUICE_TRY(kernel_environment_read(&module->file, name, &environment));
  grid_limits limits = device->limits;
  limits.max_threads = MIN(limits.max_threads, (uint32_t)threads);
  kernel->sizing = kernel_sizing_make(&environment, limits);
  kernel->reduction_bytes = reduction_bytes(&environment);
  kernel->name = symbol->name;
  atomic_init(&kernel->dynamic_shared_limit, shared);
  return SLUICE_OK;
}

sluice_status module_kernel(sluice_module *module, const char *name, sluice_kernel **found) {
  sluice_kernel described = {0};
  SLUICE_TRY(describe_kernel(module, name, &described));
  sluice_kernel *kernel = malloc(sizeof *kernel);
  if (!kernel)
    return PLUGIN_NO_HOST_MEMORY();
  *kernel = described;
  /* Only module_unload follows the links. */
  kernel->next = atomic_exchange(&module->kernels, kernel);
  *found = kernel;
  return SLUICE_OK;
}

sluice_status kernel_allow_shared(sluice_kernel *kernel, uint32_t bytes) {
  /* Two streams may ask at once, and the smaller request must not undo the larger. */
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  CUresult result = CUDA_SUCCESS;
  pthread_mutex_lock(&lock);
  if (bytes > atomic_load(&kernel->dynamic_shared_limit)) {
    result = cuda.FuncSetAttribute(kernel->function,
                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
    if (result == CUDA_SUCCESS)
      atomic_store(&kernel->dynamic_shared_limit, bytes);
  }
  pthread_mutex_unlock(&lock);
  if (result == CUDA_ERROR_INVALID_VALUE)
    return PLUGIN_FAIL(SLUICE_INVALID,
                       "kernel %s asks for %u bytes of dynamic shared memory, which is more than "
                       "the device has",
                       kernel->name, bytes);
  return cuda_check(result, "reserve dynamic shared memory");
}

sluice_status module_start(sluice_module *module, const sluice_module_environment *around) {
  environment_target target = {.device = module->device,
                               .module = module,
                               .plugin = &sluice_plugin_table,
                               .write = startup_write,
                               .clock_hertz = CLOCK_HERTZ,
                               .hardware_parallelism = module->device->resident_warps};
  SLUICE_TRY(environment_install(&target, &module->file, around, &module->indirect_table));
  SLUICE_TRY(startup_run(module, "init"));
  module->started = true;
  return SLUICE_OK;
}

void module_unload(sluice_module *module) {
  sluice_device *device = module->device;
  /* When the process exits the driver may have shut down already, taking the module with it. */
  bool live = device_enter(device) == CUDA_SUCCESS;
  if (live && module->started && atomic_load(&device->fault) == CUDA_SUCCESS)
    startup_run(module, "fini");
  if (live && atomic_load(&device->fault) == CUDA_SUCCESS) {
    if (module->indirect_table)
      memory_release(device, SLUICE_MEMORY_DEVICE, module->indirect_table);
    cuda.ModuleUnload(module->handle);
  }
  for (sluice_kernel *kernel = atomic_load(&module->kernels), *next; kernel; kernel = next) {
    next = kernel->next;
    free(kernel);
  }
  elf_close(&module->file);
  free(module);
}
