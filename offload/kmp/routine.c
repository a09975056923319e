/* Each slot is one self-contained word, so relaxed accesses are enough. */
#include "kmp/routine.h"

#include "support/hash.h"

#include <stdatomic.h>

enum { SET_BITS = 10, WAYS = 4, KIND_SHIFT = 60 };

static atomic_uintptr_t slots[1 << SET_BITS][WAYS];

static bool holds(uintptr_t slot, kmp_routine routine) {
  return (slot & (((uintptr_t)1 << KIND_SHIFT) - 1)) == (uintptr_t)routine;
}

enum routine_kind routine_known(kmp_routine routine) {
  atomic_uintptr_t *set = slots[hash_address((uintptr_t)routine, SET_BITS)];
  for (int way = 0; way < WAYS; way++) {
    uintptr_t slot = atomic_load_explicit(&set[way], memory_order_relaxed);
    if (holds(slot, routine))
      return slot >> KIND_SHIFT;
  }
  return ROUTINE_UNKNOWN;
}

void routine_learn(kmp_routine routine, enum routine_kind kind) {
  atomic_uintptr_t *set = slots[hash_address((uintptr_t)routine, SET_BITS)];
  int way = 0;
  for (; way < WAYS - 1; way++) {
    uintptr_t slot = atomic_load_explicit(&set[way], memory_order_relaxed);
    if (!slot || holds(slot, routine))
      break;
  }
  atomic_store_explicit(&set[way], (uintptr_t)routine | (uintptr_t)kind << KIND_SHIFT,
                        memory_order_relaxed);
}

void routine_forget_all(void) {
  for (size_t set = 0; set < 1 << SET_BITS; set++)
    for (int way = 0; way < WAYS; way++)
      if (atomic_load_explicit(&slots[set][way], memory_order_relaxed))
        atomic_store_explicit(&slots[set][way], 0, memory_order_relaxed);
}
