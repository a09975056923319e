/* An executable or shared library that has registered device images. */
#ifndef REGISTRY_LIBRARY_H
#define REGISTRY_LIBRARY_H

#include "abi/tgt.h"
#include "sluice/plugin.h"
#include "support/heap.h"

struct entry {
  enum { ENTRY_KERNEL, ENTRY_VARIABLE, ENTRY_INDIRECT } kind;
  void *address; /* on the host; for a kernel, its region's id */
  const char *name;
  size_t bytes;
};

/* A library on one device. */
struct placement {
  sluice_image image; /* empty if none fits */
  sluice_module *module;
  sluice_kernel **kernels; /* beside the entries; null where the image lacks one */
};

struct library {
  const tgt_descriptor *descriptor;
  VECTOR(struct entry) entries; /* by address */
  uint64_t requirements;
  char *why_unfit;                        /* if one of its images found no device */
  bool outlives_program, is_unregistered; /* see exit.c */
  bool matched;                           /* with the devices */
  VECTOR(struct placement) placements;    /* by device number; may be shorter */
  struct library *next;
};

SLUICE_MUST_CHECK sluice_status library_read_entries(struct library *library);
const struct entry *library_find(const struct library *library, const void *address);
struct placement *library_placement(struct library *library, int device_number);
bool library_lacks_kernels(struct library *library, int device_number);
void library_free(struct library *library);

#endif
