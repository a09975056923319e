#include "layout.h"
#include "commands.h"

#include <err.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Links to the pair under names that no RPATH can capture. A preloaded library satisfies every
 * later request for its soname. */
static const char *const preloads[] = {
    "libsluice-preload-omp.so",      "libsluice-preload-target19.so",
    "libsluice-preload-target20.so", "libsluice-preload-target21.so",
    "libsluice-preload-target22.so", "libsluice-preload-unversioned.so",
};

path sluice_path(const char *format, ...) {
  path executable, inner, result;
  if (!realpath("/proc/self/exe", executable.text))
    err(EXIT_CANNOT_RUN, "cannot find its own location through /proc/self/exe");
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(inner.text, PATH_MAX, format, arguments);
  va_end(arguments);
  const char *prefix = dirname(dirname(executable.text));
  if (snprintf(result.text, PATH_MAX, "%s/%s", prefix, inner.text) >= PATH_MAX)
    errx(EXIT_CANNOT_RUN, "the path of %s in %s is too long", inner.text, prefix);
  return result;
}

/* Leaves no empty entry, which on a library path would mean the current folder. */
static void set_joined(const char *variable, const char *first, const char *second) {
  first = first ? first : "";
  second = second ? second : "";
  char *joined;
  if (asprintf(&joined, "%s%s%s", first, *first && *second ? ":" : "", second) < 0 ||
      setenv(variable, joined, 1) != 0)
    err(EXIT_CANNOT_RUN, "cannot set %s", variable);
  free(joined);
}

/* The loader would carry on without the library, and the program would run on another runtime. */
static void require_library(const path *folder, const char *name) {
  char file[2 * PATH_MAX];
  snprintf(file, sizeof file, "%s/%s", folder->text, name);
  if (access(file, R_OK) != 0)
    err(EXIT_CANNOT_RUN, "the build is incomplete: %s", file);
}

void use_runtime_in(const path *folder) {
  if (strpbrk(folder->text, ":;"))
    errx(EXIT_CANNOT_RUN, "a library path cannot contain ':' or ';', so move %s", folder->text);
  require_library(folder, "libomp.so.5");
  set_joined("LD_LIBRARY_PATH", folder->text, getenv("LD_LIBRARY_PATH"));
}

void use_sluice(void) {
  path folder = sluice_path("lib");
  use_runtime_in(&folder);
  for (size_t i = 0; i < COUNT_OF(preloads); i++) {
    require_library(&folder, preloads[i]);
    /* A full path survives a job script that resets LD_LIBRARY_PATH, but a space would split it.
     * The caller's entries stay in front, where a sanitizer or an allocator has to be. */
    path file = sluice_path("lib/%s", preloads[i]);
    set_joined("LD_PRELOAD", getenv("LD_PRELOAD"),
               strchr(file.text, ' ') ? preloads[i] : file.text);
  }
}
