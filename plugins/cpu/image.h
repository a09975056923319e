/* A private instance of an x86-64 shared object that is held in memory. */
#ifndef CPU_IMAGE_H
#define CPU_IMAGE_H

#include "device.h"

#include <elf.h>

typedef struct cpu_image {
  void *handle;
  int file;
  char *base;
  uint64_t end;                    /* of the addresses it occupies, from `base` */
  uint64_t relro_start, relro_end; /* likewise */
  uint64_t dynamic[DT_NUM];        /* the file's dynamic section, by tag */
} cpu_image;

SLUICE_MUST_CHECK sluice_status image_check(const sluice_image *file);
/* Runs no constructor, and closing runs no destructor. */
SLUICE_MUST_CHECK sluice_status image_open(const sluice_image *file, cpu_image *image);
void image_close(cpu_image *image);

/* Describes the loaded library that holds the address, well enough for image_rebind. */
bool image_around(const void *address, cpu_image *image);

void image_run_constructors(const cpu_image *image);
void image_run_destructors(const cpu_image *image);

/* Null unless the image itself defines the symbol. `bytes` may be null. */
void *image_symbol(const cpu_image *image, const char *name, size_t *bytes);

/* Asks about each imported symbol. A non-null answer replaces what the loader bound. */
SLUICE_MUST_CHECK sluice_status image_rebind(const cpu_image *image,
                                             void *(*choose)(void *, const char *name),
                                             void *argument);

#endif
