#include "base/stats.h"

#include "base/report.h"

#include <stdatomic.h>

static atomic_ullong totals[STATISTICS];

void stats_record(enum statistic which, uint64_t amount) {
  atomic_fetch_add_explicit(&totals[which], amount, memory_order_relaxed);
}

void stats_print(void) {
  if (settings.stats)
    report("%llu deferred operations, %llu blocking, %llu device edges, %llu host edges, "
           "%llu postponed, %llu host waits",
           totals[STAT_DEFERRED], totals[STAT_BLOCKING], totals[STAT_DEVICE_EDGES],
           totals[STAT_HOST_EDGES], totals[STAT_POSTPONED], totals[STAT_HOST_WAITS]);
}
