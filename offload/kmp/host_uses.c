/* A hash table with linear probing, in one allocation that free() releases. */
#include "kmp/host_uses.h"

#include "support/hash.h"

enum { FIRST_BITS = 3 };

struct use {
  uintptr_t address;
  uint64_t sequence : 55;    /* of the node whose probe completed `probed_kinds` */
  uint64_t probed_kinds : 8; /* since a host child last named the address */
  uint64_t exists : 1;
};

struct host_uses {
  size_t count;
  unsigned bits;
  bool has_unknown;
  uint64_t settled;
  struct use all_memory, slots[];
};

static size_t capacity(const struct host_uses *uses) {
  return (size_t)1 << uses->bits;
}

/* The address's slot, or the free one that it would take. */
static struct use *slot_of(const struct host_uses *uses, uintptr_t address) {
  size_t i = hash_address(address, uses->bits);
  while (uses->slots[i].exists && uses->slots[i].address != address)
    i = (i + 1) & (capacity(uses) - 1);
  return (struct use *)&uses->slots[i];
}

static void make_room_for_one(struct host_uses **uses) {
  struct host_uses *old = *uses;
  if (old && 2 * old->count < capacity(old))
    return;
  unsigned bits = old ? old->bits + 1 : FIRST_BITS;
  *uses = heap_zeroed(sizeof **uses + (sizeof(struct use) << bits));
  if (old)
    **uses = *old;
  (*uses)->bits = bits;
  for (size_t i = 0; old && i < capacity(old); i++)
    if (old->slots[i].exists)
      *slot_of(*uses, old->slots[i].address) = old->slots[i];
  free(old);
}

void host_uses_add(struct host_uses **uses, depgraph_dependences dependences) {
  for (size_t i = 0; i < dependences.count; i++) {
    depgraph_dependence added = dependences.items[i];
    make_room_for_one(uses);
    struct use *use =
        added.kind & DEPGRAPH_ALL_MEMORY ? &(*uses)->all_memory : slot_of(*uses, added.address);
    (*uses)->count += !use->exists;
    *use = (struct use){.address = added.address, .exists = true};
  }
}

void host_uses_add_unknown(struct host_uses **uses) {
  make_room_for_one(uses);
  (*uses)->has_unknown = true;
}

size_t host_uses_count(const struct host_uses *uses) {
  return uses ? uses->count : 0;
}

/* A probe that writes has followed every kind of use. */
static bool was_probed(const struct use *use, uint8_t kind) {
  return (use->probed_kinds & DEPGRAPH_OUT) || (use->probed_kinds & kind) == kind;
}

static bool is_open(const struct host_uses *uses, const struct use *use, uint8_t kind) {
  return use->exists && !(was_probed(use, kind) && use->sequence <= uses->settled);
}

bool host_uses_may_precede(const struct host_uses *uses, depgraph_dependence dependence) {
  return uses->has_unknown || (dependence.kind & DEPGRAPH_ALL_MEMORY) ||
         is_open(uses, &uses->all_memory, DEPGRAPH_INOUT) ||
         is_open(uses, slot_of(uses, dependence.address), dependence.kind);
}

static void note_probe(struct use *use, uint8_t kind, uint64_t sequence) {
  if (!use->exists || was_probed(use, kind))
    return;
  use->probed_kinds |= kind;
  use->sequence = sequence;
}

void host_uses_note_probe(struct host_uses *uses, depgraph_dependences dependences,
                          uint64_t sequence) {
  note_probe(&uses->all_memory, DEPGRAPH_INOUT, sequence); /* any dependence follows that one */
  for (size_t i = 0; i < dependences.count; i++)
    if (!(dependences.items[i].kind & DEPGRAPH_ALL_MEMORY))
      note_probe(slot_of(uses, dependences.items[i].address), dependences.items[i].kind, sequence);
}

void host_uses_settle(struct host_uses *uses, uint64_t sequence) {
  if (uses && uses->settled < sequence)
    uses->settled = sequence;
}

/* libomp takes time for omp_all_memory in proportion to all addresses that it has ever seen. */
size_t host_uses_list(const struct host_uses *uses, size_t *cursor, depgraph_dependence *list,
                      size_t room) {
  size_t count = 0;
  if (uses && (uses->has_unknown || uses->all_memory.exists) && *cursor == 0) {
    list[count++] = (depgraph_dependence){.kind = DEPGRAPH_ALL_MEMORY};
    *cursor = capacity(uses);
  }
  for (; uses && *cursor < capacity(uses) && count < room; ++*cursor)
    if (uses->slots[*cursor].exists)
      list[count++] =
          (depgraph_dependence){.address = uses->slots[*cursor].address, .kind = DEPGRAPH_INOUT};
  return count;
}
