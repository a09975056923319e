/* Lets flang's x86-64 images link and load. The CPU plugin then binds these names to its own code.
 */
#include <stdio.h>
#include <stdlib.h>

static void called_outside_a_device(const char *name) {
  fprintf(stderr, "sluice: %s was called by code that is not part of a device image\n", name);
  abort();
}

#define GPU_RUNTIME(symbol)                                                                        \
  __attribute__((visibility("default"))) void symbol(void) {                                       \
    called_outside_a_device(#symbol);                                                              \
  }
#include "abi/gpu_runtime.def"
