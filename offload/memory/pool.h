/* Caches of device and pinned memory. All calls need the device's lock. */
#ifndef MEMORY_POOL_H
#define MEMORY_POOL_H

#include "depgraph/token.h"
#include "sluice/plugin.h"

#include <sys/queue.h>

struct device;

struct block {
  char *address; /* aligned to 256 bytes */
  size_t bytes;
  struct pool *pool;
  uint64_t cools_until; /* a position on the stream whose list it is in */
  STAILQ_ENTRY(block) in_cooling;
  struct block *next_free;
};

enum { POOL_SIZE_CLASSES = 68 };

struct pool {
  struct device *device;
  sluice_memory kind;
  size_t idle_bytes, most_idle_bytes; /* in blocks that could go back to the driver */
  char *slab;                         /* the unused rest of the newest one */
  size_t slab_bytes;
  struct block *free[POOL_SIZE_CLASSES];
};

/* Straight from the driver. Pinned memory lies near the device. */
SLUICE_MUST_CHECK sluice_status allocate_unpooled(struct device *device, sluice_memory kind,
                                                  size_t bytes, void **address);

void pool_init(struct pool *pool, struct device *device, sluice_memory kind);
SLUICE_MUST_CHECK sluice_status pool_take(struct pool *pool, size_t bytes, struct block **taken);
/* A block that is still cooling on the stream, for use further down that same stream; or null. */
struct block *pool_take_cooling(struct pool *pool, size_t bytes, struct stream *stream);
/* The block is reused only after `last_use` has completed. */
void pool_return(struct block *block, token last_use);
/* Moves the device's blocks whose last use has completed back into their pools. */
void pools_collect(struct device *device);
/* Gives idle memory back to the driver. */
void pool_trim(struct pool *pool);

#endif
