/* Device memory for new mappings. On a device whose copies are staged, the small ones of a
 * construct lie side by side in a bundle, so that one copy can serve them all. */
#include "map/planning.h"

#include "device/device.h"

#include <sys/param.h>

/* A bundle stays allocated while any of its mappings does, so it is kept small. */
enum { LARGEST_BUNDLED = 4 << 10, LARGEST_BUNDLE = 64 << 10 };

/* Those that are copied in have a bundle to themselves, for nothing may lie between them. */
static struct bundle *bundle_for(plan *planned, const struct item *item) {
  return &planned->bundles[(item->type & TGT_MAP_TO) != 0];
}

static bool needs_small_storage(plan *planned, const struct item *item) {
  bool lies_in_parent = TGT_MAP_MEMBER_OF(item->type) && !(item->type & TGT_MAP_POINTER_AND_OBJECT);
  return item_is_mapped(item) && item->bytes && item->bytes <= LARGEST_BUNDLED && !lies_in_parent &&
         !table_find(planned->table, item->begin, item->bytes);
}

static size_t room_for_later_items(plan *planned, const struct item *first, size_t most) {
  size_t bytes = 0;
  const struct item *end = planned->items.items + planned->items.count;
  for (const struct item *item = first + 1; item < end && bytes < most; item++)
    if (bundle_for(planned, item) == bundle_for(planned, first) &&
        needs_small_storage(planned, item))
      bytes += roundup(item->bytes, POOL_ALIGNMENT);
  return MIN(bytes, most);
}

static sluice_status take_bundled(plan *planned, const struct item *item, size_t bytes,
                                  struct block **taken) {
  struct pool *pool = &planned->operation->device->memory;
  struct bundle *bundle = bundle_for(planned, item);
  bytes = roundup(bytes, POOL_ALIGNMENT);
  if (!bundle->whole || bundle->used + bytes > bundle->whole->bytes) {
    size_t more = room_for_later_items(planned, item, LARGEST_BUNDLE - bytes);
    if (!more)
      return pool_take(pool, bytes, taken);
    SLUICE_TRY(pool_take(pool, bytes + more, &bundle->whole));
    bundle->used = 0;
  }
  *taken = pool_slice(bundle->whole, bundle->used, bytes);
  bundle->used += bytes;
  return SLUICE_OK;
}

sluice_status plan_storage(plan *planned, const struct item *listed, size_t bytes,
                           struct block **taken) {
  struct device *device = planned->operation->device;
  if (listed && bytes <= LARGEST_BUNDLED && !device->info.copies_pageable)
    return take_bundled(planned, listed, bytes, taken);
  *taken = planned->stream ? pool_take_cooling(&device->memory, bytes, planned->stream) : NULL;
  if (!*taken)
    return pool_take(&device->memory, bytes, taken);
  planned->recycled_bytes += (*taken)->bytes;
  return SLUICE_OK;
}
