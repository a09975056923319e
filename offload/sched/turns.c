#include "sched/turns.h"

#include "base/lock.h"

/* All zero is an unlocked mutex. */
static struct turnstile {
  _Alignas(64) pthread_mutex_t lock;
  token last;
} turnstiles[1 << TURNSTILE_BITS];

void turns_take(const operation *op, token_set *earlier) {
  for (uint32_t left = op->reductions; left; left &= left - 1) {
    struct turnstile *each = &turnstiles[__builtin_ctz(left)];
    lock(&each->lock);
    tokens_add(earlier, each->last);
  }
}

void turns_end(const operation *op, token own) {
  for (uint32_t left = op->reductions; left; left &= left - 1) {
    struct turnstile *each = &turnstiles[__builtin_ctz(left)];
    if (own.stream)
      each->last = own;
    unlock(&each->lock);
  }
}

void turns_forget(void) {
  memset(turnstiles, 0, sizeof turnstiles);
}
