/* Bounds the memory that queued operations hold, so that a producer far ahead of the device uses a
 * flat amount. Operations past the bound wait in line; their creator does not. */
#ifndef SCHED_ADMISSION_H
#define SCHED_ADMISSION_H

#include "depgraph/depgraph.h"

struct device;

enum { ADMISSION_SLOTS = 256 };

/* Under the device's lock. */
struct admission {
  unsigned oldest, count, always_admitted;
  size_t bytes, most_bytes;
  struct admitted {
    token until;
    size_t bytes;
  } ring[ADMISSION_SLOTS];

  depgraph_node *first_in_line; /* waits for a token; the others wait for it */
  depgraph_queue line;
};

void admission_init(struct admission *admission, const struct device *device);

/* Null if an operation that holds so many bytes may be queued now. Otherwise, what to wait for. */
token admission_obstacle(struct admission *admission, size_t bytes);
void admission_note(struct admission *admission, size_t bytes, token until);

/* These take the device's lock. */

/* Returns whether the node is first, and so must itself wait for the obstacle. */
bool admission_join_line(struct device *device, depgraph_node *node);
/* The first in line has been admitted. Makes the next one ready. */
void admission_advance_line(struct device *device, depgraph_effects *effects);

#endif
