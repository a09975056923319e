/* The choice of LLVM's libomp: SLUICE_LIBOMP, else the installation's own, else the machine's. */
#ifndef SLUICE_TOOLS_LIBOMP_H
#define SLUICE_TOOLS_LIBOMP_H

#include "layout.h"

#include <stdbool.h>

/* Returns false if it is the installation's own, which the loader finds unaided. Otherwise sets
 * `chosen` and SLUICE_LIBOMP to its real path. Without `check_own`, it is enough that the own one
 * exists. Exits with EXIT_CANNOT_RUN and a message if there is none, or the named one is unfit. */
bool choose_other_libomp(bool check_own, path *chosen);

#endif
