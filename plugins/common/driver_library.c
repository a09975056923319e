#include "common/driver_library.h"

#include "common/host.h"

#include <dlfcn.h>
#include <string.h>

sluice_status driver_library_open(const char *file, const driver_symbol *symbols, size_t count) {
  void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "no driver: %s", dlerror());
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(library, symbols[i].name);
    if (!function)
      return PLUGIN_FAIL(SLUICE_UNSUPPORTED, "%s has no %s; install a newer driver", file,
                         symbols[i].name);
    memcpy(symbols[i].pointer, &function, sizeof function);
  }
  return SLUICE_OK;
}
