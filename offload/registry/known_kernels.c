#include "registry/known_kernels.h"

#include "base/thread.h"
#include "support/hash.h"
#include "support/heap.h"

enum { FIRST_BITS = 5 };

/* Open addressing, at most half full. A free slot has no device. */
static _Thread_local struct table {
  struct known_kernel *slots;
  size_t count;
  unsigned bits;
  uint64_t generation;
} known;

static struct known_kernel *slot_for(const void *region, const struct device *device) {
  size_t at = hash_address((uintptr_t)region ^ (uintptr_t)device, known.bits);
  while (known.slots[at].device &&
         (known.slots[at].region != region || known.slots[at].device != device))
    at = (at + 1) & (((size_t)1 << known.bits) - 1);
  return &known.slots[at];
}

const struct known_kernel *known_kernel_find(const void *region, const struct device *device,
                                             uint64_t generation) {
  if (!known.slots || known.generation != generation)
    return NULL;
  const struct known_kernel *slot = slot_for(region, device);
  return slot->device ? slot : NULL;
}

static void free_table(void) {
  free(known.slots);
  known.slots = NULL;
}

static void start_table(unsigned bits, uint64_t generation) {
  known = (struct table){heap_zeroed(sizeof *known.slots << bits), 0, bits, generation};
}

static void insert(struct known_kernel added) {
  *slot_for(added.region, added.device) = added;
  known.count++;
}

void known_kernel_add(struct known_kernel added, uint64_t generation) {
  struct table old = known;
  if (!old.slots)
    thread_at_exit(free_table);
  if (!old.slots || old.generation != generation) {
    start_table(FIRST_BITS, generation);
  } else if (2 * (old.count + 1) >> old.bits) {
    start_table(old.bits + 1, generation);
    for (size_t i = 0; i < (size_t)1 << old.bits; i++)
      if (old.slots[i].device)
        insert(old.slots[i]);
  }
  if (known.slots != old.slots)
    free(old.slots);
  insert(added);
}
