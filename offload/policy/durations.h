/* What kernels have lately taken. These are hints, so any thread may use them without a lock, and a
 * kernel may push another out. */
#ifndef POLICY_DURATIONS_H
#define POLICY_DURATIONS_H

#include "support/hash.h"

#include <stdatomic.h>

enum {
  DURATION_BITS = 12,
  UNKNOWN_KERNEL_NS = 10000,
  GUESSED_BYTES_PER_NS = 10,
};

/* All zero is empty. */
typedef struct durations {
  struct duration {
    _Atomic uint64_t kernel, ns;
  } slots[1 << DURATION_BITS];
} durations;

/* `kernel` is any number but 0. */
static inline uint64_t duration_expected(const durations *table, uint64_t kernel) {
  const struct duration *slot = &table->slots[hash_address(kernel, DURATION_BITS)];
  return slot->kernel == kernel ? slot->ns : UNKNOWN_KERNEL_NS;
}

static inline void duration_learn(durations *table, uint64_t kernel, uint64_t ns) {
  struct duration *slot = &table->slots[hash_address(kernel, DURATION_BITS)];
  atomic_store_explicit(&slot->ns, slot->kernel == kernel ? (3 * slot->ns + ns) / 4 : ns,
                        memory_order_relaxed);
  atomic_store_explicit(&slot->kernel, kernel, memory_order_relaxed);
}

#endif
