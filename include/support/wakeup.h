/* Lets threads sleep until a condition holds, at no cost to the other side while none sleeps.
 *
 *   sleeper                                      waker
 *   for (;;) {                                   make the condition true
 *     uint32_t ticket = wakeup_prepare(w);       wakeup_notify(w);
 *     if (condition) break;
 *     wakeup_sleep(w, ticket);
 *   }
 *
 * Each side writes, passes a full fence, then reads what the other wrote. So either the sleeper
 * sees the condition, or the waker sees the sleeper's bit and changes the word under it. */
#ifndef SUPPORT_WAKEUP_H
#define SUPPORT_WAKEUP_H

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct wakeup {
  _Atomic uint32_t word; /* bit 0: somebody may be asleep; the rest counts wake-ups */
} wakeup;

static inline uint32_t wakeup_prepare(wakeup *w) {
  uint32_t ticket = atomic_fetch_or(&w->word, 1) | 1;
  atomic_thread_fence(memory_order_seq_cst);
  return ticket;
}

static inline void wakeup_sleep(wakeup *w, uint32_t ticket) {
  syscall(SYS_futex, &w->word, FUTEX_WAIT_PRIVATE, ticket, NULL, NULL, 0);
}

static inline void wakeup_notify(wakeup *w) {
  atomic_thread_fence(memory_order_seq_cst);
  uint32_t word = atomic_load_explicit(&w->word, memory_order_relaxed);
  if ((word & 1) && atomic_compare_exchange_strong(&w->word, &word, word + 1))
    syscall(SYS_futex, &w->word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* One round of waiting before a sleep: first spins, then offers the processor to the thread that
 * is waited for. Returns false once sleeping would be cheaper. Start `*round` at 0. */
static inline bool wakeup_linger(unsigned *round) {
  enum { SPINS = 64, YIELDS = 64 };
  if (*round < SPINS)
    __builtin_ia32_pause();
  else
    sched_yield();
  return ++*round < SPINS + YIELDS;
}

#endif
