#include "device/table.h"

#include "base/source.h"

static void make_hints(struct map_table *table, unsigned bits) {
  free(table->hints);
  table->hints = heap_zeroed(sizeof(void *) << bits);
  table->hint_bits = bits;
  for (struct range *at = range_from(&table->mappings, 0); at; at = range_next(at))
    *table_hint(table, at->begin) = (struct mapping *)at;
}

void table_init(struct map_table *table) {
  make_hints(table, 10);
  table_init_lock(table);
}

void table_init_lock(struct map_table *table) {
  table->shape = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

void *table_translate(struct map_table *table, const void *host) {
  uintptr_t address = (uintptr_t)host;
  pthread_rwlock_rdlock(&table->shape);
  const struct mapping *found =
      (struct mapping *)range_overlapping(&table->mappings, address, address + 1);
  void *translated = found ? mapping_translate(found, address) : NULL;
  pthread_rwlock_unlock(&table->shape);
  return translated;
}

struct mapping *table_search(struct map_table *table, uintptr_t begin, size_t bytes) {
  struct mapping *found = (struct mapping *)range_from(&table->mappings, begin);
  if (found && found->host.begin <= begin)
    return *table_hint(table, begin) = found;
  if (bytes)
    return found && found->host.begin - begin < bytes ? found : NULL;
  struct mapping *below = (struct mapping *)range_before(&table->mappings, begin);
  if (below && begin <= below->base)
    return below; /* a section with a negative lower bound */
  return found && found->base <= begin ? found : NULL;
}

static void begin_change(struct map_table *table) {
  if (!table->holds_shape)
    pthread_rwlock_wrlock(&table->shape);
  table->holds_shape = true;
}

static void end_change(struct map_table *table) {
  if (!table->in_batch)
    table_end_batch(table);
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
  begin_change(table);
  range_insert(&table->mappings, &added->host);
  end_change(table);
  *table_hint(table, begin) = added;
  if (4 * ++table->count >> table->hint_bits)
    make_hints(table, table->hint_bits + 2);
  return added;
}

void table_remove(struct map_table *table, struct mapping *mapping) {
  begin_change(table);
  range_remove(&table->mappings, &mapping->host);
  end_change(table);
  table->count--;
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
  return VECTOR_AT(&mapping->attachments, low);
}

void mapping_attach(struct mapping *mapping, struct attachment attached) {
  VECTOR_RESERVE(&mapping->attachments, mapping->attachments.count + 1);
  struct attachment *at = mapping_attachment_from(mapping, attached.pointer);
  size_t later = VECTOR_END(&mapping->attachments) - at;
  if (!later || at->pointer != attached.pointer) {
    memmove(at + 1, at, later * sizeof *at);
    mapping->attachments.count++;
  }
  *at = attached;
}
