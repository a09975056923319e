/* The memory that a driver knows about.
 *
 * Device memory is mapped only while queued work runs. Host code that touches it at any other time
 * is stopped with a message. A module's variables are the twin's, and have no such guard. */
#ifndef MODEL_REGIONS_H
#define MODEL_REGIONS_H

#include "model.h"

typedef enum region_kind {
  REGION_DEVICE,
  REGION_VARIABLE,   /* device memory that belongs to a module */
  REGION_MANAGED,    /* both host and device memory */
  REGION_PINNED,     /* host memory that the driver allocated */
  REGION_REGISTERED, /* host memory that the program allocated */
} region_kind;

typedef struct region {
  char *start;
  size_t bytes;
  region_kind kind;
  int device;
  unsigned uses; /* by queued work */
  /* Only HSA has these. */
  uint32_t guests; /* the other agents that may use it */
  bool holds_arguments;
} region;

/* Null if the device is full. New memory is not zero. */
region *region_allocate(region_kind kind, int device, size_t bytes);
/* For memory that exists already. Null if it overlaps a region. */
region *region_adopt(region_kind kind, int device, void *start, size_t bytes);
/* Misuse if queued work uses it. `call` names the function that was called. */
void region_release(region *released, const char *call);

/* The region that holds an address, or null. */
region *region_at(const void *address);
/* The same for a range. Misuse if the range starts in a region and leaves it. */
region *region_holding(const void *start, size_t bytes, const char *call);

bool region_is_on_device(const region *found);
/* True also between allocations, where the base of an array section may point. Needs no lock. */
bool memory_is_device_address(const void *address);
size_t memory_used(int device);

void model_note_copy(uint64_t operation, unsigned queue, const region *to, const region *from,
                     size_t bytes);

void memory_set_open(bool open);

#endif
