/* What is done about a lack of memory before it counts as a failure. */
#ifndef SCHED_SHORTAGE_H
#define SCHED_SHORTAGE_H

#include "sluice/status.h"

#include <stdbool.h>

struct device;

/* One caller's attempts to get memory. */
struct shortage {
  bool in_turn; /* it has reserved positions that it has yet to submit */
  bool is_node; /* it will be tried again after the delayed ones; see sched/delayed.h */
  unsigned attempts;
};

bool shortage_make_room(struct device *device, struct shortage *shortage);

/* Whether to repeat a call that has ended with `status`. After a lack of memory it first waits for
 * what queued work still holds, and empties the pools. Without the device's lock. */
static inline bool shortage_retries(sluice_status status, struct device *device,
                                    struct shortage *shortage) {
  return __builtin_expect(status == SLUICE_NO_MEMORY, 0) && shortage_make_room(device, shortage);
}

#endif
