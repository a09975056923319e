/* Opens a vendor's driver at run time, so that one build runs with and without it. */
#ifndef COMMON_DRIVER_LIBRARY_H
#define COMMON_DRIVER_LIBRARY_H

#include "sluice/status.h"

#include <stddef.h>

typedef struct driver_symbol {
  const char *name;
  void *pointer; /* the address of the function pointer to fill */
} driver_symbol;

/* SLUICE_NOT_FOUND if there is no such library. It is never closed: drivers leave threads and exit
 * handlers behind. */
sluice_status driver_library_open(const char *file, const driver_symbol *symbols, size_t count);

#endif
