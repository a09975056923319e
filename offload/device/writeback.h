/* Copies to host memory that have been queued and whose data has not arrived yet.
 *
 * A direct write-back arrives when its position completes. A staged one goes to a pinned buffer
 * first, and arrives when a host thread lands it.
 *
 * Protocol. The device's lock covers the records. Landing copies outside that lock, under the
 * landing lock: so whoever has taken the landing lock knows that no earlier landing is half done.
 * The counters are stored with release order after the data, for readers that hold neither lock. */
#ifndef DEVICE_WRITEBACK_H
#define DEVICE_WRITEBACK_H

#include "device/pool.h"
#include "device/range.h"

/* Host bytes that a landing leaves alone: attached pointers keep their host values. */
struct hole {
  uintptr_t begin, end;
};

struct writeback {
  struct range host; /* also of the earlier ones that it has superseded */
  bool superseded;   /* by a later one that overlaps it, so it has left the tree */
  struct destination {
    char *begin;
    size_t bytes, extent, rows, pitch; /* rows as in sluice_copy; they are packed for staging */
  } to;
  token token;
  struct block *staging;     /* null if direct */
  token forwarded;           /* the last copy that reads the staging buffer back to the device */
  VECTOR(struct hole) holes; /* ascending */
  STAILQ_ENTRY(writeback) in_stream;
};

struct writebacks {
  struct range_tree latest;
  atomic_size_t count, staged_count;
  STAILQ_HEAD(, writeback) spare;
  pthread_mutex_t landing;
};

void writebacks_init(struct writebacks *all);

/* These need the device's lock. */

static inline struct writeback *writeback_overlapping(const struct writebacks *all, uintptr_t begin,
                                                      uintptr_t end) {
  return (struct writeback *)range_overlapping(&all->latest, begin, end);
}

/* It must arrive after every write-back that it overlaps, and from now on stands for them. */
struct writeback *writeback_add(token copied, struct destination to, struct block *staging);
/* Forgets the direct write-backs that have arrived. */
void writebacks_collect(struct device *device);

/* These must not have it. */

SLUICE_MUST_CHECK sluice_status writebacks_land_staged(struct device *device);

/* Afterwards, every copy that a completed token of the device was ordered after has arrived. */
SLUICE_MUST_CHECK static inline sluice_status writebacks_land(struct writebacks *all,
                                                              struct device *device) {
  return atomic_load_explicit(&all->staged_count, memory_order_acquire)
             ? writebacks_land_staged(device)
             : SLUICE_OK;
}

#endif
