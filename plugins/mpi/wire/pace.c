#include "wire/pace.h"

#include <sched.h>
#include <stdatomic.h>

/* A yield to a thread that spins costs its whole time slice, whereas a sleeper is let back in when
 * it wakes. So after one such yield there are only naps for a while. */
enum { COSTLY_YIELD_NS = 1000000, CROWDED_NS = 100000000 };

static _Atomic int64_t crowded_until_ns;

int64_t pace_nap_ns(const pace *waiting, pace_urgency urgency) {
  int64_t now = clock_now_ns(), waited = now - waiting->since_ns - urgency;
  if (waited < 0 && now >= atomic_load_explicit(&crowded_until_ns, memory_order_relaxed))
    return 0;
  return MIN(MAX(waited / 8, SHORTEST_NAP_NS), LONGEST_NAP_NS);
}

void pace_yield(void) {
  int64_t before = clock_now_ns();
  sched_yield();
  int64_t after = clock_now_ns();
  if (after - before > COSTLY_YIELD_NS)
    atomic_store_explicit(&crowded_until_ns, after + CROWDED_NS, memory_order_relaxed);
}

void pace_pause(const pace *waiting, pace_urgency urgency) {
  int64_t nap = pace_nap_ns(waiting, urgency);
  if (nap)
    nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
  else
    pace_yield();
}
