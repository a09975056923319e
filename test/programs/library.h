/* Opens the offloading libraries that are built beside a test program. */
#ifndef TEST_PROGRAMS_LIBRARY_H
#define TEST_PROGRAMS_LIBRARY_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

struct library {
  void *handle;
  void (*function)(unsigned *value);
};

/* `path` may start with $ORIGIN, the program's folder. */
static inline struct library open_library(const char *path, const char *function) {
  struct library library = {dlopen(path, RTLD_NOW), NULL};
  if (!library.handle || !(library.function = dlsym(library.handle, function))) {
    printf("%s\n", dlerror());
    exit(2);
  }
  return library;
}

#endif
