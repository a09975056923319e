/* Only the sum has a meaning. Each thread changes one part, so that threads share no cache line. */
#include "sched/holds.h"

#include "base/thread.h"
#include "support/heap.h"

#include <stdatomic.h>

static struct {
  _Alignas(64) atomic_size_t count;
} parts[16];

void holds_adjust(int change) {
  atomic_fetch_add_explicit(&parts[thread_ordinal() % COUNT_OF(parts)].count, change,
                            memory_order_relaxed);
}

bool holds_exist(void) {
  size_t sum = 0;
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    sum += parts[i].count;
  return sum;
}

void holds_forget(void) {
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    parts[i].count = 0;
}
