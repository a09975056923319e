#include "module.h"

#include "imports.h"
#include "kernel.h"
#include "libomp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *choose_binding(void *argument, const char *name) {
  sluice_module *module = argument;
  if (!import_is_openmp(name))
    return NULL;
  if (!libomp_find(module->image.handle)) {
    module->lacks_libomp = true;
    return NULL;
  }
  const cpu_import *import = import_find(name);
  if (!import) {
    module->runs_solo = false;
    return strstr(name, "__kmpc_") == name ? libomp_entry_point(name) : NULL;
  }
  module->asks_shape |= import->tells_shape;
  module->counts_teams |= strcmp(name, "omp_get_num_teams") == 0;
  module->has_ordered |= strcmp(name, "__kmpc_ordered") == 0;
  module->has_dynamic_loop |= strstr(name, "__kmpc_dispatch_init") == name;
  return import->replacement;
}

static sluice_status bind_imports(sluice_module *module) {
  module->runs_solo = true;
  SLUICE_TRY(image_rebind(&module->image, choose_binding, module));
  if (module->lacks_libomp)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the x86-64 device image calls OpenMP, but libomp is not loaded");
  return SLUICE_OK;
}

sluice_status module_load(sluice_device *device, const sluice_image *file, sluice_module **loaded) {
  (void)device;
  cpu_image image;
  SLUICE_TRY(image_open(file, &image));
  sluice_module *module = calloc(1, sizeof *module);
  if (!module) {
    image_close(&image);
    return PLUGIN_FAIL(SLUICE_NO_MEMORY, "no memory to load the x86-64 device image");
  }
  module->image = image;
  sluice_status status = bind_imports(module);
  if (status == SLUICE_OK)
    *loaded = module;
  else
    module_unload(module);
  return status;
}

sluice_status module_variable(sluice_module *module, const char *name, void **address,
                              size_t *bytes) {
  void *variable = image_symbol(&module->image, name, bytes);
  if (!variable)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the x86-64 device image has no variable %s", name);
  *address = variable;
  return SLUICE_OK;
}

/* Only a kernel written for the GPU runtime has such a companion. */
static bool has_kernel_environment(const sluice_module *module, const char *name) {
  static const char suffix[] = "_kernel_environment";
  char companion[strlen(name) + sizeof suffix];
  snprintf(companion, sizeof companion, "%s%s", name, suffix);
  return image_symbol(&module->image, companion, NULL) != NULL;
}

sluice_status module_kernel(sluice_module *module, const char *name, sluice_kernel **found) {
  void *entry = image_symbol(&module->image, name, NULL);
  if (!entry)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the x86-64 device image has no kernel %s", name);
  sluice_kernel *kernel = aligned_alloc(CACHE_LINE, sizeof *kernel);
  if (!kernel)
    return PLUGIN_FAIL(SLUICE_NO_MEMORY, "no memory for the kernel %s", name);
  kernel_init(kernel, module, (void (*)(void))entry, has_kernel_environment(module, name));
  kernel->next = atomic_exchange(&module->kernels, kernel);
  *found = kernel;
  return SLUICE_OK;
}

/* Runs function(image) the way a kernel is run. */
static void run_on_device(sluice_module *module, void (*function)(const cpu_image *)) {
  sluice_kernel kernel;
  kernel_init(&kernel, module, (void (*)(void))function, false);
  void *words[CALL_REGISTER_WORDS] = {&module->image};
  kernel_run(&(cpu_launch){.kernel = &kernel, .word_count = 1, .words = words});
}

/* An x86-64 image calls through a host function pointer as it is, so the table of indirect
 * functions has no reader. */
sluice_status module_start(sluice_module *module, const sluice_module_environment *around) {
  module->device_number = around->device_number;
  module->device_count = around->device_count;
  if (!module->started)
    run_on_device(module, image_run_constructors);
  module->started = true;
  return SLUICE_OK;
}

void module_unload(sluice_module *module) {
  if (module->started)
    run_on_device(module, image_run_destructors);
  for (sluice_kernel *kernel = module->kernels, *next; kernel; kernel = next) {
    next = kernel->next;
    free(kernel);
  }
  image_close(&module->image);
  free(module);
}
