/* A code object loaded on a device, and its kernels. */
#ifndef HSA_MODULE_H
#define HSA_MODULE_H

#include "hsa/device.h"

struct sluice_kernel {
  uint64_t object;
  uint32_t argument_bytes, shared_bytes, private_bytes;
  kernel_sizing sizing;
  size_t reduction_bytes;
  const char *name;
  sluice_kernel *next;
};

struct sluice_module {
  sluice_device *device;
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  elf_file file;
  _Atomic(sluice_kernel *) kernels;
  void *indirect_table, *heap;
  bool started;
};

sluice_status module_load(sluice_device *device, const sluice_image *image, sluice_module **loaded);
sluice_status module_variable(sluice_module *module, const char *name, void **address,
                              size_t *bytes);
sluice_status module_kernel(sluice_module *module, const char *name, sluice_kernel **found);
sluice_status module_start(sluice_module *module, const sluice_module_environment *around);
void module_unload(sluice_module *module);

#endif
