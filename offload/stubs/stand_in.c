/* Has the name of each of libomp's functions. Programs link against it, and the loader takes it
 * when the installation's own libomp is gone, so that the front can run and look for another. */
#include <stdbool.h>
#include <stdlib.h>

__attribute__((visibility("default"))) const bool sluice_is_not_llvm = true;

static void never_called(void) {
  abort();
}

#define FUNCTION(symbol)                                                                           \
  __attribute__((visibility("default"), alias("never_called"))) void stand_in_##symbol(            \
      void) __asm__(#symbol);
#include "libomp_functions.def"
