/* The map clause: reference counts, and the copies that follow from them.
 *
 * A construct changes each count of a mapping at most once, however many of its items lie in that
 * mapping. That is the specification's rule, and it makes structure members and the components of
 * mappers need no rules of their own. */
#include "map/planning.h"

#include "device/device.h"

static enum counter counter_of(uint64_t type) {
  return type & TGT_MAP_HOLD ? COUNTER_HOLD : COUNTER_DYNAMIC;
}

static void count_entry(struct mapping *mapping, uint64_t type) {
  enum counter counter = counter_of(type);
  mapping->draft.counts[counter] += !mapping->draft.entered[counter];
  mapping->draft.entered[counter] = true;
}

static void count_exit(struct mapping *mapping, uint64_t type) {
  enum counter counter = counter_of(type);
  uint64_t *count = &mapping->draft.counts[counter];
  if (type & TGT_MAP_DELETE)
    *count = 0;
  else if (*count && !mapping->draft.exited[counter])
    --*count;
  mapping->draft.exited[counter] = true;
}

static struct transfer extent_of(const struct mapping *mapping) {
  return (struct transfer){.host = (char *)mapping->host.begin,
                           .device = mapping->device,
                           .bytes = mapping->host.end - mapping->host.begin,
                           .name = mapping->name};
}

static bool stays_on_host(const plan *planned, uint64_t type) {
  return planned->operation->device->unified_memory && !(type & TGT_MAP_CLOSE);
}

sluice_status plan_absent(const plan *planned, const struct item *item) {
  if (!(item->type & TGT_MAP_PRESENT) || stays_on_host(planned, item->type))
    return SLUICE_OK;
  return fail(SLUICE_INVALID,
              "%s has the 'present' modifier but is not present on device %d; map all of it first",
              describe_item(item).text, planned->operation->device->descriptor.number);
}

/* `padding` keeps a structure's members as aligned as they are on the host. */
static sluice_status create(plan *planned, struct item *item, size_t padding,
                            enum mapping_origin origin) {
  struct device *device = planned->operation->device;
  if ((ptrdiff_t)item->bytes < 0)
    return fail(SLUICE_INVALID, "%s has a negative length", describe_item(item).text);
  struct block *block;
  sluice_status status = plan_storage(planned, origin == MAPPED_BY_CLAUSE ? item : NULL,
                                      padding + item->bytes, &block);
  if (status == SLUICE_NO_MEMORY)
    return fail(status, "device %d is out of memory for %s (%s); map less at a time",
                device->descriptor.number, describe_item(item).text, failure_cause());
  SLUICE_TRY(status);
  item->mapping =
      table_add(planned->table, item->begin, item->bytes, block->address + padding, origin);
  item->mapping->block = block;
  item->mapping->name = item->name;
  plan_touch(planned, item->mapping);
  item->mapping->draft.created = true;
  *VECTOR_PUSH(&planned->created) = extent_of(item->mapping);
  return SLUICE_OK;
}

/* A pointer that only its pointee's item names gets storage of its own. */
static sluice_status enter_pointer(plan *planned, const struct item *pointee) {
  struct item pointer = {.begin = pointee->base, .bytes = sizeof(void *), .name = pointee->name};
  pointer.mapping = table_find(planned->table, pointer.begin, pointer.bytes);
  if (!pointer.mapping && !stays_on_host(planned, pointee->type))
    SLUICE_TRY(create(planned, &pointer, 0, MAPPED_FOR_ATTACHING));
  if (pointer.mapping && pointer.mapping->origin == MAPPED_FOR_ATTACHING) {
    plan_touch(planned, pointer.mapping);
    count_entry(pointer.mapping, pointee->type);
  }
  return SLUICE_OK;
}

static void exit_pointer(plan *planned, const struct item *pointee) {
  struct mapping *holder = table_find(planned->table, pointee->base, sizeof(void *));
  if (holder && holder->origin == MAPPED_FOR_ATTACHING) {
    plan_touch(planned, holder);
    count_exit(holder, pointee->type);
  }
}

static bool extends(const struct item *item, const struct mapping *found) {
  return item->bytes && !(item->type & TGT_MAP_IMPLICIT) &&
         !range_covers(&found->host, item->begin, item->begin + item->bytes);
}

static sluice_status enter_absent(plan *planned, struct item *item) {
  SLUICE_TRY(plan_absent(planned, item));
  if (!item->bytes || stays_on_host(planned, item->type))
    return SLUICE_OK;
  uintptr_t base = plan_host_base(planned, item);
  bool has_members =
      item + 1 < planned->items.items + planned->items.count && TGT_MAP_MEMBER_OF(item[1].type);
  size_t padding = has_members ? (item->begin - base) % POOL_ALIGNMENT : 0;
  SLUICE_TRY(create(planned, item, padding, MAPPED_BY_CLAUSE));
  item->mapping->base = base;
  return SLUICE_OK;
}

static sluice_status enter_item(plan *planned, struct item *item) {
  if (item->type & TGT_MAP_POINTER_AND_OBJECT)
    SLUICE_TRY(enter_pointer(planned, item));
  struct mapping *found = item->mapping = table_find(planned->table, item->begin, item->bytes);
  if (!found) {
    SLUICE_TRY(enter_absent(planned, item));
    if (!item->mapping)
      return SLUICE_OK;
  } else if (extends(item, found)) {
    struct transfer existing = extent_of(found);
    return fail(SLUICE_INVALID,
                "mapping %s would extend the existing mapping of %s; map the whole range first, "
                "or unmap the part",
                describe_item(item).text,
                describe_variable(existing.name, existing.host, existing.bytes).text);
  } else {
    plan_touch(planned, found);
    if ((settings.info & INFO_EXISTING) && !found->draft.created)
      *VECTOR_PUSH(&planned->reused) = extent_of(found);
  }
  count_entry(item->mapping, item->type);
  if ((item->type & TGT_MAP_TO) && (item->mapping->draft.created || (item->type & TGT_MAP_ALWAYS)))
    plan_copy_in(planned, item->mapping, item->begin, item->bytes, item->name);
  return SLUICE_OK;
}

sluice_status plan_entry(plan *planned) {
  uint64_t types = 0;
  VECTOR_FOREACH (item, &planned->items) {
    types |= item->type;
    if (item_is_mapped(item))
      SLUICE_TRY(enter_item(planned, item));
  }
  if (types & (TGT_MAP_POINTER_AND_OBJECT | TGT_MAP_ATTACH))
    plan_attachments(planned);
  return SLUICE_OK;
}

static sluice_status find_for_exit(plan *planned, struct item *item) {
  item->mapping = table_find(planned->table, item->begin, item->bytes);
  if (item->mapping && extends(item, item->mapping))
    item->mapping = NULL;
  if (!item->mapping)
    return plan_absent(planned, item);
  plan_touch(planned, item->mapping);
  return SLUICE_OK;
}

static void note_ending(plan *planned, const struct mapping *mapping) {
  TOKENS_FOREACH (user, &mapping->users)
    if (!token_done(*user))
      tokens_add(&planned->last_users, *user);
  planned->freed_bytes += mapping->block->bytes;
  *VECTOR_PUSH(&planned->ended) = extent_of(mapping);
}

sluice_status plan_exit(plan *planned, bool entered) {
  VECTOR_FOREACH (item, &planned->items) {
    if (!item_is_mapped(item))
      continue;
    if (!entered)
      SLUICE_TRY(find_for_exit(planned, item));
    if (item->mapping)
      count_exit(item->mapping, item->type);
    if (item->type & TGT_MAP_POINTER_AND_OBJECT)
      exit_pointer(planned, item);
  }
  VECTOR_FOREACH (item, &planned->items)
    if ((item->type & TGT_MAP_FROM) && item_is_mapped(item) && item->mapping &&
        ((item->type & TGT_MAP_ALWAYS) || mapping_ends(item->mapping)))
      plan_copy_out(planned, item->mapping, item->begin, item->bytes, item->name);
  VECTOR_FOREACH (touched, &planned->touched)
    if (mapping_ends(*touched))
      note_ending(planned, *touched);
  return SLUICE_OK;
}
