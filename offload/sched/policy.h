/* Which stream an operation takes. No choice can affect correctness. */
#ifndef SCHED_POLICY_H
#define SCHED_POLICY_H

#include "device/device.h"

/* Returns an index below the device's lane_count. Needs the device's lock. */
unsigned policy_choose_lane(const struct device *device, enum stream_role role,
                            const token_set *predecessors);

#endif
