/* Bounds the memory that queued operations hold, so that a producer far ahead of the device uses a
 * flat amount. Operations past the bound are postponed; their creator does not. */
#ifndef DEVICE_ADMISSION_H
#define DEVICE_ADMISSION_H

#include "depgraph/token.h"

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
};

void admission_init(struct admission *admission, const struct device *device);

/* Null if an operation that holds so many bytes may be queued now. Otherwise, what to wait for. */
token admission_obstacle(struct admission *admission, size_t bytes);
void admission_note(struct admission *admission, size_t bytes, token until);

#endif
