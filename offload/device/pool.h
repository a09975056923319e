/* Caches of device and pinned memory. All calls need the device's lock. */
#ifndef DEVICE_POOL_H
#define DEVICE_POOL_H

#include "depgraph/token.h"
#include "sluice/plugin.h"

#include <sys/queue.h>

struct device;

enum { POOL_ALIGNMENT = 256 };

struct block {
  char *address; /* aligned to POOL_ALIGNMENT, unless it is a slice */
  size_t bytes;
  struct pool *pool;
  struct slab *slab;    /* if it has been carved from one */
  bool is_pageable;     /* see pool_take_pageable */
  struct block *whole;  /* if it is a slice */
  size_t slices;        /* of it, that have not become idle */
  uint64_t cools_until; /* a position on the stream whose list it is in */
  STAILQ_ENTRY(block) in_cooling;
  struct block *next_free;
};

enum { POOL_SIZE_CLASSES = 68 };

struct pool {
  struct device *device;
  sluice_memory kind;
  size_t idle_bytes, most_idle_bytes; /* in blocks that could go back to the driver */
  struct slab *slabs;                 /* newest first */
  struct block *free[POOL_SIZE_CLASSES], *spare_slices;
};

/* Straight from the driver. Pinned memory lies near the device. */
SLUICE_MUST_CHECK sluice_status allocate_unpooled(struct device *device, sluice_memory kind,
                                                  size_t bytes, void **address);

void pool_init(struct pool *pool, struct device *device, sluice_memory kind);
SLUICE_MUST_CHECK sluice_status pool_take(struct pool *pool, size_t bytes, struct block **taken);
/* Ordinary host memory in place of pinned. It is freed, not kept, once it is idle. */
SLUICE_MUST_CHECK sluice_status pool_take_pageable(struct pool *pool, size_t bytes,
                                                   struct block **taken);
/* A block that is still cooling on the stream, for use further down that same stream; or null. */
struct block *pool_take_cooling(struct pool *pool, size_t bytes, struct stream *stream);
/* Part of a block, with a life of its own. The whole is returned along with its last slice. */
struct block *pool_slice(struct block *whole, size_t offset, size_t bytes);
/* The block is reused only after `last_use` has completed. */
void pool_return(struct block *block, token last_use);
/* Moves the device's blocks whose last use has completed back into their pools. */
void pools_collect(struct device *device);
/* Gives idle memory back to the driver. */
void pool_trim(struct pool *pool);
/* The same, also for the slabs whose small blocks are all idle. */
void pool_empty(struct pool *pool);

#endif
