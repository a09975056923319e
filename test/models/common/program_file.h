/* Finds the device images inside a program or library. */
#ifndef MODEL_PROGRAM_FILE_H
#define MODEL_PROGRAM_FILE_H

#include "sluice/plugin.h"

typedef struct program_file {
  sluice_image whole;
  const char *next; /* what is left of .llvm.offloading; null if there is no such section */
  size_t left;
} program_file;

/* Returns null, or what went wrong. The file stays mapped for good. */
const char *program_file_open(program_file *program, const char *path);
bool program_file_next_image(program_file *program, sluice_image *image);

#endif
