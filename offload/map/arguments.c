/* A kernel's parameters, and the private data and lambda captures behind them. */
#include "map/planning.h"

#include "device/device.h"

#include <sys/param.h>

/* An absent pointee keeps its host address. */
static char *translate(plan *planned, uintptr_t pointee, uintptr_t host_value) {
  const struct mapping *found = plan_use(planned, pointee, 0);
  return found ? mapping_translate(found, host_value) : (char *)host_value;
}

static uintptr_t private_original(const struct item *item) {
  return item->type & TGT_MAP_ATTACH ? item->base : item->begin;
}

static bool is_initialised(const struct item *item) {
  return item->type & (TGT_MAP_TO | TGT_MAP_ATTACH);
}

/* Returns the new size of the block. Each copy is as aligned as its original. */
static size_t lay_out_private(plan *planned, size_t bytes, bool initialised) {
  VECTOR_FOREACH (item, &planned->items) {
    if (!(item->type & TGT_MAP_PRIVATE) || is_initialised(item) != initialised)
      continue;
    uintptr_t address_bits = private_original(item) | POOL_ALIGNMENT;
    item->private_offset = roundup(bytes, address_bits & -address_bits);
    bytes = item->private_offset + item->bytes;
  }
  return bytes;
}

/* All private data shares one block, and what has an initial value one transfer. */
static sluice_status plan_private(plan *planned) {
  size_t initialised_bytes = lay_out_private(planned, 0, true);
  size_t bytes = lay_out_private(planned, initialised_bytes, false);
  sluice_status status =
      pool_take(&planned->operation->device->memory, bytes, &planned->private_block);
  if (status)
    return fail(status, "no device memory for %zu bytes of private data (%s)", bytes,
                failure_cause());
  planned->freed_bytes += planned->private_block->bytes;
  if (!initialised_bytes)
    return SLUICE_OK;
  size_t packed =
      plan_write(planned, NULL, planned->private_block->address, NULL, initialised_bytes);
  VECTOR_FOREACH (item, &planned->items) {
    if (!(item->type & TGT_MAP_PRIVATE) || !is_initialised(item))
      continue;
    char *copy = planned->literals.items + packed + item->private_offset;
    memcpy(copy, item->borrowed, item->bytes);
    if (item->type & TGT_MAP_ATTACH) {
      uintptr_t host_value;
      memcpy(&host_value, copy, sizeof host_value);
      char *device_value = translate(planned, item->begin, host_value);
      memcpy(copy, &device_value, sizeof device_value);
    }
  }
  return SLUICE_OK;
}

static char *private_address(const plan *planned, const struct item *item, uintptr_t host) {
  return planned->private_block->address + item->private_offset + (host - private_original(item));
}

/* The item's base is a field of a closure, and its begin is what that field refers to. */
static void redirect_capture(plan *planned, const struct item *capture) {
  const struct mapping *captured = plan_use(planned, capture->begin, 0);
  if (!captured)
    return;
  char *field = NULL;
  VECTOR_FOREACH (item, &planned->items)
    if ((item->type & TGT_MAP_PRIVATE) && capture->base - item->begin < item->bytes)
      field = private_address(planned, item, capture->base);
  struct mapping *closure = field ? NULL : plan_use(planned, capture->base, sizeof field);
  if (closure) {
    field = mapping_translate(closure, capture->base);
    planned->overwrites |= !closure->draft.created;
  }
  char *device_value = mapping_translate(captured, capture->begin);
  if (field)
    plan_write(planned, closure, field, &device_value, sizeof device_value);
}

static void add_parameter(plan *planned, const struct item *item) {
  uintptr_t host_base = item->base;
  char *base;
  if (item->type & TGT_MAP_LITERAL) {
    base = (char *)host_base;
  } else if (item->type & TGT_MAP_PRIVATE) {
    base = private_address(planned, item, host_base);
  } else {
    host_base = plan_host_base(planned, item);
    /* A mapper may have mapped only some members, or a later item a bare pointer's data. */
    struct mapping *found =
        item->mapping ? item->mapping : table_find(planned->table, item->begin, item->bytes);
    if (found)
      plan_touch(planned, found);
    base = found ? mapping_translate(found, host_base) : (char *)host_base;
  }
  planned->bases.items[planned->bases.count++] = base;
  planned->offsets.items[planned->offsets.count++] =
      item->type & (TGT_MAP_LITERAL | TGT_MAP_ATTACH) ? 0 : (ptrdiff_t)(item->begin - host_base);
}

sluice_status plan_arguments(plan *planned) {
  const uint64_t capture = TGT_MAP_LITERAL | TGT_MAP_POINTER_AND_OBJECT;
  VECTOR_RESERVE(&planned->bases, planned->items.count);
  VECTOR_RESERVE(&planned->offsets, planned->items.count);
  VECTOR_FOREACH (item, &planned->items) {
    if ((item->type & TGT_MAP_PRIVATE) && !planned->private_block)
      SLUICE_TRY(plan_private(planned));
    if (item->type & TGT_MAP_PARAMETER)
      add_parameter(planned, item);
    else if ((item->type & capture) == capture)
      redirect_capture(planned, item);
  }
  return SLUICE_OK;
}
