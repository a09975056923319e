/* Finding and judging LLVM's libomp, for the front, the runtime, the CPU plugin and the command. */
#ifndef SUPPORT_LIBOMP_H
#define SUPPORT_LIBOMP_H

#include <dlfcn.h>
#include <stddef.h>

#define LIBOMP_SETTING "SLUICE_LIBOMP"
#define LIBOMP_ADVICE                                                                              \
  "install LLVM's libomp 19 or later (Debian: libomp5-19), or name its file in " LIBOMP_SETTING

/* The libomp that calls from `scope` bind to, or null. It stays loaded. Only libomp has the
 * function that is asked for, and no front or tool has reason to wrap it. */
static inline void *libomp_seen_from(void *scope) {
  void *function = dlsym(scope, "kmp_get_library");
  if (!function)
    return NULL;
  /* The usual answer first, for dladdr reads the whole symbol table. */
  void *own = dlopen("libomp-llvm.so", RTLD_LAZY | RTLD_NOLOAD);
  if (own && dlsym(own, "kmp_get_library") == function)
    return own;
  Dl_info where;
  return dladdr(function, &where) ? dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* Why Sluice cannot stand on a loaded library, to follow its name; null if it can. */
static inline const char *libomp_flaw(void *library) {
  if (dlsym(library, "sluice_is_not_llvm"))
    return "is part of Sluice, not LLVM's libomp";
  if (!dlsym(library, "kmp_get_library"))
    return "is not LLVM's libomp";
  return dlsym(library, "__kmpc_set_thread_limit") ? NULL : "is too old a libomp";
}

#endif
