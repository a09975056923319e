/* A cubin loaded on a device, and its kernels. */
#ifndef CUDA_MODULE_H
#define CUDA_MODULE_H

#include "cuda/device.h"

struct sluice_kernel {
  CUfunction function;
  kernel_sizing sizing;
  size_t reduction_bytes;
  _Atomic uint32_t dynamic_shared_limit; /* what the driver allows without being asked for more */
  const char *name;
  sluice_kernel *next;
};

struct sluice_module {
  sluice_device *device;
  CUmodule handle;
  elf_file file;
  _Atomic(sluice_kernel *) kernels;
  void *indirect_table;
  bool started;
};

sluice_status module_load(sluice_device *device, const sluice_image *image, sluice_module **loaded);
sluice_status module_variable(sluice_module *module, const char *name, void **address,
                              size_t *bytes);
sluice_status module_kernel(sluice_module *module, const char *name, sluice_kernel **found);
sluice_status module_start(sluice_module *module, const sluice_module_environment *around);
void module_unload(sluice_module *module);

/* Lets the kernel have more dynamic shared memory than its limit. Its device has been entered. */
sluice_status kernel_allow_shared(sluice_kernel *kernel, uint32_t bytes);

/* Both return when the work is done. `phase` is "init" or "fini". */
sluice_status startup_write(sluice_device *device, void *to, const void *from, size_t bytes);
sluice_status startup_run(sluice_module *module, const char *phase);

#endif
