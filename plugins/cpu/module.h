/* One device's instance of an image. */
#ifndef CPU_MODULE_H
#define CPU_MODULE_H

#include "image.h"

struct sluice_module {
  int device_number, device_count;
  bool lacks_libomp;
  bool runs_solo;    /* the plugin can serve all its imports without libomp knowing the thread */
  bool asks_shape;   /* it imports a routine that tells the numbers of teams or threads */
  bool counts_teams; /* omp_get_num_teams is one of them */
  bool has_ordered;  /* some ordered construct */
  bool has_dynamic_loop; /* some loop whose iterations go to whoever is free */
  bool started;
  sluice_kernel *_Atomic kernels;
  cpu_image image;
};

sluice_status module_load(sluice_device *device, const sluice_image *file, sluice_module **loaded);
sluice_status module_variable(sluice_module *module, const char *name, void **address,
                              size_t *bytes);
sluice_status module_kernel(sluice_module *module, const char *name, sluice_kernel **found);
sluice_status module_start(sluice_module *module, const sluice_module_environment *around);
void module_unload(sluice_module *module);

#endif
