/* The blocks of data that the host shares with LLVM's GPU device runtime, versions 19 to 22. */
#ifndef COMMON_ENVIRONMENT_H
#define COMMON_ENVIRONMENT_H

#include "common/elf_file.h"
#include "sluice/plugin.h"

typedef enum execution_mode {
  MODE_BARE = 0,
  MODE_GENERIC = 1,
  MODE_SPMD = 2,
  MODE_GENERIC_SPMD = 3,
  MODE_SPMD_NO_LOOP = 6,
} execution_mode;

/* The constant that the compiler leaves beside each kernel. */
#define KERNEL_ENVIRONMENT_SUFFIX "_kernel_environment"
typedef struct kernel_environment {
  uint8_t uses_state_machine, may_nest, mode;
  int32_t min_threads, max_threads, min_teams, max_teams;
  int32_t reduction_record_bytes, reduction_records;
  uint64_t location, dynamic_environment;
} kernel_environment;

/* A kernel's first parameter points at one, in device memory, if the kernel reduces across teams.
 * The counters start at zero, and no other running kernel shares them or the buffer. */
typedef struct launch_environment {
  uint32_t counters[2];
  uint64_t reduction_buffer;
} launch_environment;
#define NO_LAUNCH_ENVIRONMENT UINT64_MAX

#define DEVICE_ENVIRONMENT_SYMBOL "__omp_rtl_device_environment"
typedef struct device_environment {
  uint32_t debug, device_count, device_number, dynamic_shared_bytes;
  uint64_t clock_hertz;
  uint64_t indirect_table, indirect_count;
  uint64_t hardware_parallelism;
} device_environment;

_Static_assert(sizeof(kernel_environment) == 48 && sizeof(launch_environment) == 16 &&
                   sizeof(device_environment) == 48,
               "the device runtime's layouts");

/* The size of the buffer that a launch needs; 0 if it takes NO_LAUNCH_ENVIRONMENT. */
static inline size_t reduction_bytes(const kernel_environment *kernel) {
  if (kernel->reduction_record_bytes <= 0 || kernel->reduction_records <= 0)
    return 0;
  return (size_t)kernel->reduction_record_bytes * (size_t)kernel->reduction_records;
}

/* Opens a GPU image. Refuses one that is damaged, or that expects what no plugin provides. */
sluice_status gpu_image_open(const sluice_image *image, elf_file *file);

/* A kernel that has none is bare, and gets one of all zeros. */
sluice_status kernel_environment_read(const elf_file *file, const char *kernel,
                                      kernel_environment *environment);

/* How environment_install reaches a loaded module. */
typedef struct environment_target {
  sluice_device *device;
  sluice_module *module;
  const sluice_plugin *plugin;
  /* Returns once the bytes have arrived. */
  sluice_status (*write)(sluice_device *device, void *to, const void *from, size_t bytes);
  uint64_t clock_hertz, hardware_parallelism;
} environment_target;

/* Writes the module's device environment, if it has one. `*table` receives the indirect-call table,
 * if there is one, even on failure: device memory, which the caller releases with the module. */
sluice_status environment_install(const environment_target *target, const elf_file *file,
                                  const sluice_module_environment *around, void **table);

#endif
