/* Which host memory is present on a device. All calls but table_translate need the device's lock.
 */
#ifndef DEVICE_TABLE_H
#define DEVICE_TABLE_H

#include "device/pool.h"
#include "device/range.h"
#include "support/hash.h"

/* A pointer inside mapped data whose device copy points at device memory. */
struct attachment {
  uintptr_t pointer; /* its host address */
  size_t bytes;      /* more than a pointer's for a Fortran descriptor */
  char *device_value;
};

enum counter { COUNTER_DYNAMIC, COUNTER_HOLD, COUNTERS };

enum mapping_origin {
  MAPPED_BY_CLAUSE,
  MAPPED_FOR_ATTACHING, /* a lone pointer, counted along with its pointee */
  MAPPED_GLOBAL,        /* the last two are never counted */
  MAPPED_ASSOCIATED,
};

struct mapping {
  struct range host;
  char *device;
  enum mapping_origin origin;
  uint64_t counts[COUNTERS];

  /* Scratch of the plan that is being made. It is valid while `plan` is that plan's serial. */
  struct {
    uint64_t plan;
    uint64_t counts[COUNTERS];
    bool entered[COUNTERS], exited[COUNTERS];
    bool created, filled;
  } draft;

  token filled;    /* the copies that made it usable */
  token_set users; /* must complete before its last copy back, and before its memory is reused */

  uintptr_t base; /* of the array or structure that it is part of */
  const char *name;
  struct block *block;           /* null if the memory is not the runtime's */
  const struct library *library; /* of a global */
  bool may_hold_attachments;
  VECTOR(struct attachment) attachments; /* ascending */
  struct mapping *next_spare;
};

struct map_table {
  struct range_tree mappings;
  pthread_rwlock_t shape; /* written, inside the device's lock, to change the tree */
  bool holds_shape, in_batch;
  uint64_t last_plan;
  struct mapping *spare;
  size_t count;
  /* By the address that was asked for; several slots for each mapping. Mappings are recycled and
   * never freed, so a stale hint merely fails to cover. */
  struct mapping **hints;
  unsigned hint_bits;
};

void table_init(struct map_table *table);
/* Again in the child of a fork, where a reader may have held it. */
void table_init_lock(struct map_table *table);
/* Null if absent. Threads that only ask do not wait for each other. */
void *table_translate(struct map_table *table, const void *host);

struct mapping *table_search(struct map_table *table, uintptr_t begin, size_t bytes);

static inline struct mapping **table_hint(const struct map_table *table, uintptr_t address) {
  return &table->hints[hash_address(address, table->hint_bits)];
}

/* The lowest mapping that shares a byte with the range. For an empty range: the mapping that holds
 * the address, or the array section whose base pointer could have that value. */
static inline struct mapping *table_find(struct map_table *table, uintptr_t begin, size_t bytes) {
  struct mapping *hint = *table_hint(table, begin);
  if (hint && hint->host.begin <= begin && begin < hint->host.end)
    return hint;
  return table_search(table, begin, bytes);
}

/* The mapping that holds all of the range. */
static inline struct mapping *table_find_whole(struct map_table *table, uintptr_t begin,
                                               size_t bytes) {
  struct mapping *found = table_find(table, begin, bytes);
  return found && range_covers(&found->host, begin, begin + bytes) ? found : NULL;
}

/* The changes of a batch share one hold of `shape`, so table_translate sees all of them or none. */
static inline void table_begin_batch(struct map_table *table) {
  table->in_batch = true;
}

static inline void table_end_batch(struct map_table *table) {
  if (table->holds_shape)
    pthread_rwlock_unlock(&table->shape);
  table->holds_shape = table->in_batch = false;
}

/* The range overlaps no mapping. */
struct mapping *table_add(struct map_table *table, uintptr_t begin, size_t bytes, char *device,
                          enum mapping_origin origin);
/* Its block is the caller's to return. */
void table_remove(struct map_table *table, struct mapping *mapping);
void table_print(const struct map_table *table, int device_number);

static inline char *mapping_translate(const struct mapping *mapping, uintptr_t host) {
  return (char *)((uintptr_t)mapping->device + (host - mapping->host.begin));
}

static inline bool mapping_is_counted(const struct mapping *mapping) {
  return mapping->origin < MAPPED_GLOBAL;
}

/* The first attachment that ends after `address`, or the end of the array. */
struct attachment *mapping_attachment_from(const struct mapping *mapping, uintptr_t address);
void mapping_attach(struct mapping *mapping, struct attachment attached);

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared */
#define ATTACHMENTS_FOREACH(each, mapping, begin, end)                                             \
  for (struct attachment *each = mapping_attachment_from(mapping, begin);                          \
       each != VECTOR_END(&(mapping)->attachments) && each->pointer < (end); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
