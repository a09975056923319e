/* The totals that SLUICE_STATS prints. */
#ifndef BASE_STATS_H
#define BASE_STATS_H

#include "base/settings.h"

enum statistic {
  STAT_DEFERRED,
  STAT_BLOCKING,
  STAT_DEVICE_EDGES,
  STAT_HOST_EDGES,
  STAT_POSTPONED,
  STAT_HOST_WAITS,
  STATISTICS
};

void stats_record(enum statistic which, uint64_t amount);
void stats_print(void);

static inline void stats_add(enum statistic which, uint64_t amount) {
  if (__builtin_expect(settings.stats, 0))
    stats_record(which, amount);
}

#endif
