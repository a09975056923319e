#include "map/table.h"

#include "base/source.h"

struct mapping *table_search(struct map_table *table, uintptr_t begin, size_t bytes) {
  struct mapping *found = (struct mapping *)range_from(&table->mappings, begin);
  if (found && found->host.begin <= begin)
    return table->recent[hash_address(begin, RECENT_BITS)] = found;
  if (bytes)
    return found && found->host.begin - begin < bytes ? found : NULL;
  struct mapping *below = (struct mapping *)range_before(&table->mappings, begin);
  if (below && begin <= below->base)
    return below; /* a section with a negative lower bound */
  return found && found->base <= begin ? found : NULL;
}

struct mapping *table_add(struct map_table *table, uintptr_t begin, size_t bytes, char *device,
                          enum mapping_origin origin) {
  struct mapping *added = table->spare;
  if (added)
    table->spare = added->next_spare;
  else
    added = heap_zeroed(sizeof *added);
  added->host.begin = added->base = begin;
  added->host.end = begin + bytes;
  added->device = device;
  added->origin = origin;
  added->counts[COUNTER_DYNAMIC] = added->counts[COUNTER_HOLD] = 0;
  added->filled = (token){0};
  added->users.count = 0;
  added->name = NULL;
  added->block = NULL;
  added->may_hold_attachments = false;
  added->attachments.count = 0;
  range_insert(&table->mappings, &added->host);
  return added;
}

void table_remove(struct map_table *table, struct mapping *mapping) {
  range_remove(&table->mappings, &mapping->host);
  mapping->host.begin = mapping->host.end = 0;
  mapping->next_spare = table->spare;
  table->spare = mapping;
}

void table_print(const struct map_table *table, int device_number) {
  report("device %d: mappings%s", device_number, RB_EMPTY(&table->mappings) ? ": none" : ":");
  for (struct range *at = range_from(&table->mappings, 0); at; at = range_next(at)) {
    const struct mapping *mapping = (struct mapping *)at;
    phrase counts = phrase_of("permanent");
    if (mapping_is_counted(mapping))
      counts = phrase_of("references %llu, holds %llu",
                         (unsigned long long)mapping->counts[COUNTER_DYNAMIC],
                         (unsigned long long)mapping->counts[COUNTER_HOLD]);
    report("device %d:   %s -> %p, %s", device_number,
           describe_variable(mapping->name, (void *)at->begin, at->end - at->begin).text,
           (void *)mapping->device, counts.text);
  }
}

struct attachment *mapping_attachment_from(const struct mapping *mapping, uintptr_t address) {
  size_t low = 0, high = mapping->attachments.count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    const struct attachment *at = &mapping->attachments.items[middle];
    if (at->pointer + at->bytes <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return mapping->attachments.items + low;
}

void mapping_attach(struct mapping *mapping, struct attachment attached) {
  VECTOR_RESERVE(&mapping->attachments, mapping->attachments.count + 1);
  struct attachment *at = mapping_attachment_from(mapping, attached.pointer);
  size_t later = mapping->attachments.items + mapping->attachments.count - at;
  if (!later || at->pointer != attached.pointer) {
    memmove(at + 1, at, later * sizeof *at);
    mapping->attachments.count++;
  }
  *at = attached;
}
