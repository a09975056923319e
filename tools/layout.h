/* Where Sluice's files are, and how a program is made to load them. */
#ifndef SLUICE_TOOLS_LAYOUT_H
#define SLUICE_TOOLS_LAYOUT_H

#include <limits.h>

typedef struct {
  char text[PATH_MAX];
} path;

/* Ends the command if the result is too long for a path. */
path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path inside the folder that holds bin/sluice, wherever that has been moved. */
path sluice_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These change the environment for the next exec, and keep the caller's entries. If they cannot
 * they print why and exit with EXIT_CANNOT_RUN. */

/* Puts a folder with a libomp first on the library path. */
void use_runtime_in(const path *folder);

/* Selects Sluice's pair, even for a program whose RPATH names other libraries. */
void use_sluice(void);
/* The same, but loads the installation's libomp to see that it is fit. */
void use_sluice_with_checked_libomp(void);

/* Preloads one more library of lib/. */
void use_library(const char *name);

#endif
