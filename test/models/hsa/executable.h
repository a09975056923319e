#ifndef MODEL_HSA_EXECUTABLE_H
#define MODEL_HSA_EXECUTABLE_H

#include "state.h"

/* As the code object's metadata describes it. */
typedef struct kernel_metadata {
  uint64_t argument_bytes, shared_bytes, private_bytes, max_threads;
  uint64_t parameter_count;
  uint64_t hidden_offset, hidden_bytes;
  bool stack_is_dynamic;
} kernel_metadata;

typedef struct model_symbol {
  handle handle; /* its address is also the kernel object */
  model_image *image;
  const char *name;
  const region *variable; /* null for a kernel */
  kernel_metadata kernel;
  struct model_symbol *next;
} model_symbol;

/* `descriptor` is the kernel's name with its suffix. Needs no lock. */
kernel_metadata metadata_read(const elf_file *file, const char *descriptor);

#endif
