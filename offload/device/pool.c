#include "device/pool.h"

#include "base/placement.h"
#include "base/report.h"
#include "device/device.h"
#include "support/idle.h"

#include <sys/param.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* Sizes go up by 256 bytes to 1 KiB, then in four steps per doubling, then by whole pages. */
#define GRAIN ((size_t)POOL_ALIGNMENT)
#define LARGEST_CLASSED (32 * MIB)
#define LARGE_PAGE (2 * MIB)
enum { HUGE_CLASS = POOL_SIZE_CLASSES - 1 };

/* A driver call per small block would cost more than the copy into it. */
#define LARGEST_CARVED (64 * KIB)
#define SLAB_BYTES (1 * MIB)

struct slab {
  char *address;
  size_t carved_bytes, idle_bytes; /* the latter only within pool_empty */
  struct slab *older;
};

static unsigned size_class(size_t *bytes) {
  if (*bytes <= 4 * GRAIN) {
    *bytes = roundup(MAX(*bytes, 1), GRAIN);
    return *bytes / GRAIN - 1;
  }
  if (*bytes > LARGEST_CLASSED) {
    *bytes = roundup(*bytes, LARGE_PAGE);
    return HUGE_CLASS;
  }
  unsigned step_bits = 61 - __builtin_clzl(*bytes - 1);
  size_t steps = ((*bytes - 1) >> step_bits) + 1; /* 5 to 8 */
  *bytes = steps << step_bits;
  return 4 * (step_bits - 8) + steps - 1;
}

void pool_init(struct pool *pool, struct device *device, sluice_memory kind) {
  /* Leave most of the memory to libraries that allocate for themselves. */
  size_t most_idle = kind == SLUICE_MEMORY_DEVICE ? device->info.memory_bytes / 8 : 2048 * MIB;
  *pool = (struct pool){.device = device, .kind = kind, .most_idle_bytes = most_idle};
}

sluice_status allocate_unpooled(struct device *device, sluice_memory kind, size_t bytes,
                                void **address) {
  bool placed = kind == SLUICE_MEMORY_PINNED && placement_prefer_memory(device->info.pci_address);
  sluice_status status = device->plugin->allocate(device->native, kind, bytes, address);
  if (placed)
    placement_end_preference();
  return status;
}

static sluice_status from_driver(struct pool *pool, size_t bytes, char **address) {
  void *allocated = NULL;
  SLUICE_TRY(allocate_unpooled(pool->device, pool->kind, bytes, &allocated));
  *address = allocated;
  idle_begin(allocated, bytes);
  return SLUICE_OK;
}

static sluice_status carve(struct pool *pool, size_t bytes, char **address) {
  if (!pool->slabs || pool->slabs->carved_bytes + bytes > SLAB_BYTES) {
    SLUICE_TRY(from_driver(pool, SLAB_BYTES, address));
    struct slab *added = heap_zeroed(sizeof *added);
    *added = (struct slab){.address = *address, .older = pool->slabs};
    pool->slabs = added;
  }
  *address = pool->slabs->address + pool->slabs->carved_bytes;
  pool->slabs->carved_bytes += bytes;
  return SLUICE_OK;
}

sluice_status pool_take(struct pool *pool, size_t bytes, struct block **taken) {
  if (bytes > PTRDIFF_MAX)
    return fail(SLUICE_NO_MEMORY, "no device has that much memory");
  size_t asked = bytes;
  struct block **link = &pool->free[size_class(&bytes)];
  while (*link && ((*link)->bytes < bytes || (*link)->bytes > bytes + bytes / 8))
    link = &(*link)->next_free; /* only the huge class mixes sizes */
  if (*link) {
    *taken = *link;
    *link = (*taken)->next_free;
    pool->idle_bytes -= bytes > LARGEST_CARVED ? (*taken)->bytes : 0;
    idle_end((*taken)->address, asked);
    return SLUICE_OK;
  }
  char *address;
  SLUICE_TRY((bytes > LARGEST_CARVED ? from_driver : carve)(pool, bytes, &address));
  *taken = heap_zeroed(sizeof **taken);
  **taken = (struct block){.address = idle_end(address, asked),
                           .bytes = bytes,
                           .pool = pool,
                           .slab = bytes > LARGEST_CARVED ? NULL : pool->slabs};
  return SLUICE_OK;
}

sluice_status pool_take_pageable(struct pool *pool, size_t bytes, struct block **taken) {
  char *address = aligned_alloc(POOL_ALIGNMENT, roundup(bytes, POOL_ALIGNMENT));
  if (!address)
    return fail(SLUICE_NO_MEMORY, "out of host memory");
  *taken = heap_zeroed(sizeof **taken);
  **taken = (struct block){.address = address, .bytes = bytes, .pool = pool, .is_pageable = true};
  return SLUICE_OK;
}

/* The newest, so that the older ones get to cool and the stream keeps no more than it needs. */
struct block *pool_take_cooling(struct pool *pool, size_t bytes, struct stream *stream) {
  if (bytes <= LARGEST_CARVED || bytes > PTRDIFF_MAX)
    return NULL;
  size_class(&bytes);
  struct block *block, *newest = NULL;
  STAILQ_FOREACH (block, &stream->cooling, in_cooling)
    if (block->pool == pool && block->bytes == bytes)
      newest = block;
  if (newest) {
    STAILQ_REMOVE(&stream->cooling, newest, block, in_cooling);
    pool->device->cooling_blocks--;
    idle_end(newest->address, bytes);
  }
  return newest;
}

struct block *pool_slice(struct block *whole, size_t offset, size_t bytes) {
  struct pool *pool = whole->pool;
  struct block *slice = pool->spare_slices;
  if (slice)
    pool->spare_slices = slice->next_free;
  else
    slice = heap_zeroed(sizeof *slice);
  *slice = (struct block){.address = idle_end(whole->address + offset, bytes),
                          .bytes = bytes,
                          .pool = pool,
                          .whole = whole};
  whole->slices++;
  return slice;
}

static void to_driver(struct block *block) {
  struct device *device = block->pool->device;
  device->plugin->release(device->native, block->pool->kind,
                          idle_end(block->address, block->bytes));
  free(block);
}

void pool_trim(struct pool *pool) {
  size_t smallest = LARGEST_CARVED + 1;
  for (unsigned class = size_class(&smallest); class < POOL_SIZE_CLASSES; class ++) {
    for (struct block *block = pool->free[class], *next; block; block = next) {
      next = block->next_free;
      to_driver(block);
    }
    pool->free[class] = NULL;
  }
  pool->idle_bytes = 0;
}

static bool is_idle(const struct slab *slab) {
  return slab->idle_bytes == slab->carved_bytes;
}

static void forget_blocks_of_idle_slabs(struct block **link) {
  for (struct block *block; (block = *link);) {
    if (is_idle(block->slab)) {
      *link = block->next_free;
      free(block);
    } else {
      link = &block->next_free;
    }
  }
}

void pool_empty(struct pool *pool) {
  pool_trim(pool); /* which leaves only carved blocks */
  for (unsigned class = 0; class < POOL_SIZE_CLASSES; class ++)
    for (const struct block *block = pool->free[class]; block; block = block->next_free)
      block->slab->idle_bytes += block->bytes;
  for (unsigned class = 0; class < POOL_SIZE_CLASSES; class ++)
    forget_blocks_of_idle_slabs(&pool->free[class]);
  for (struct slab **link = &pool->slabs, *slab; (slab = *link);) {
    if (is_idle(slab)) {
      *link = slab->older;
      pool->device->plugin->release(pool->device->native, pool->kind,
                                    idle_end(slab->address, SLAB_BYTES));
      free(slab);
    } else {
      slab->idle_bytes = 0;
      link = &slab->older;
    }
  }
}

static void make_idle(struct block *block) {
  struct pool *pool = block->pool;
  if (block->whole) {
    block->next_free = pool->spare_slices;
    pool->spare_slices = block;
    block = block->whole;
    if (--block->slices)
      return;
  }
  if (__builtin_expect(block->is_pageable, 0)) {
    free(block->address);
    free(block);
    return;
  }
  size_t bytes = block->bytes;
  idle_begin(block->address, bytes);
  if (bytes > LARGEST_CARVED) {
    if (bytes > pool->most_idle_bytes) {
      to_driver(block);
      return;
    }
    /* What lies idle is of sizes the program has stopped using, or this one would not be extra. */
    if (pool->idle_bytes + bytes > pool->most_idle_bytes)
      pool_trim(pool);
    pool->idle_bytes += bytes;
  }
  struct block **list = &pool->free[size_class(&bytes)];
  block->next_free = *list;
  *list = block;
}

void pool_return(struct block *block, token last_use) {
  if (token_done(last_use)) {
    make_idle(block);
    return;
  }
  block->cools_until = last_use.position;
  STAILQ_INSERT_TAIL(&last_use.stream->cooling, block, in_cooling);
  block->pool->device->cooling_blocks++;
}

void pools_collect(struct device *device) {
  for (struct stream *stream = device_streams(device); stream && device->cooling_blocks;
       stream = stream->next) {
    struct block *block;
    while ((block = STAILQ_FIRST(&stream->cooling)) &&
           token_done((token){stream, block->cools_until})) {
      STAILQ_REMOVE_HEAD(&stream->cooling, in_cooling);
      device->cooling_blocks--;
      make_idle(block);
    }
  }
}
