#include "layout.h"
#include "commands.h"
#include "libomp.h"

#include <err.h>
#include <fcntl.h>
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

static path format_path(const char *format, va_list arguments) {
  path result;
  if (vsnprintf(result.text, PATH_MAX, format, arguments) >= PATH_MAX)
    errx(EXIT_CANNOT_RUN, "a path is too long: %.200s...", result.text);
  return result;
}

path path_of(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  path result = format_path(format, arguments);
  va_end(arguments);
  return result;
}

path sluice_path(const char *format, ...) {
  path executable;
  if (!realpath("/proc/self/exe", executable.text))
    err(EXIT_CANNOT_RUN, "cannot find its own location through /proc/self/exe");
  va_list arguments;
  va_start(arguments, format);
  path inner = format_path(format, arguments);
  va_end(arguments);
  return path_of("%s/%s", dirname(dirname(executable.text)), inner.text);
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
  path file = path_of("%s/%s", folder->text, name);
  if (access(file.text, R_OK) != 0)
    err(EXIT_CANNOT_RUN, "the installation is incomplete: %s", file.text);
}

void use_runtime_in(const path *folder) {
  if (strpbrk(folder->text, ":;"))
    errx(EXIT_CANNOT_RUN, "a library path cannot contain ':' or ';', so move %s", folder->text);
  require_library(folder, "libomp.so.5");
  set_joined("LD_LIBRARY_PATH", folder->text, getenv("LD_LIBRARY_PATH"));
}

/* The caller's entries stay in front, where a sanitizer or an allocator has to be. */
static void preload(const char *library) {
  set_joined("LD_PRELOAD", getenv("LD_PRELOAD"), library);
}

/* A full path survives a job script that resets LD_LIBRARY_PATH, but a space would split it. */
static void preload_ours(const path *folder, const char *name) {
  require_library(folder, name);
  preload(strchr(folder->text, ' ') ? name : path_of("%s/%s", folder->text, name).text);
}

/* Its own file name would find the front. If its path would be split, it goes by a descriptor. */
static void preload_libomp(path file) {
  if (strpbrk(file.text, " :")) {
    enum { ABOVE_A_SHELLS_DESCRIPTORS = 100 };
    int opened = open(file.text, O_RDONLY | O_CLOEXEC);
    int kept = opened < 0 ? opened : fcntl(opened, F_DUPFD, ABOVE_A_SHELLS_DESCRIPTORS);
    if (kept < 0)
      err(EXIT_CANNOT_RUN, "cannot open %s", file.text);
    file = path_of("/proc/%d/fd/%d", getpid(), kept);
  }
  preload(file.text);
}

static void select_pair(bool check_own_libomp) {
  path folder = sluice_path("lib"), libomp;
  use_runtime_in(&folder);
  for (size_t i = 0; i < COUNT_OF(preloads); i++)
    preload_ours(&folder, preloads[i]);
  if (choose_other_libomp(check_own_libomp, &libomp)) {
    preload_libomp(libomp);
    preload_ours(&folder, "libsluice-preload-empty.so");
  }
}

void use_sluice(void) {
  select_pair(false);
}

void use_sluice_with_checked_libomp(void) {
  select_pair(true);
}

void use_library(const char *name) {
  path folder = sluice_path("lib");
  preload_ours(&folder, name);
}
