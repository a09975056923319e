/* Opens the offloading libraries that are built beside a test program. */
#ifndef TEST_PROGRAMS_LIBRARY_H
#define TEST_PROGRAMS_LIBRARY_H

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct library {
  void *handle;
  void (*function)(unsigned *value);
};

/* `path` may start with $ORIGIN, the program's folder. Under a sanitizer, dlopen would take that
 * for the sanitizer's own. */
static inline struct library open_library(const char *path, const char *function) {
  static const char origin[] = "$ORIGIN";
  char expanded[PATH_MAX + NAME_MAX];
  if (strncmp(path, origin, strlen(origin)) == 0 && realpath("/proc/self/exe", expanded)) {
    snprintf(strrchr(expanded, '/'), NAME_MAX, "%s", path + strlen(origin));
    path = expanded;
  }
  struct library library = {dlopen(path, RTLD_NOW), NULL};
  if (library.handle)
    library.function = (void (*)(unsigned *))dlsym(library.handle, function);
  if (!library.function) {
    printf("%s\n", dlerror());
    exit(2);
  }
  return library;
}

#endif
