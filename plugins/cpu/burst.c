/* Kernels are handed off once one thread has run a budget of them in place. Waits that follow too
 * soon end that and raise the budget, and so does a second submitter, which is the better use of a
 * processor. All of this is a hint, so it is relaxed, and a lost update is harmless. */
#include "burst.h"

#include "context.h"

#define FIRST_BUDGET_NS 50000.0F
#define LARGEST_BUDGET_NS 20000000.0F

enum { KERNELS_PER_WAIT = 16, BUDGET_GROWTH = 4 };

static _Alignas(CACHE_LINE) const void *_Atomic submitter;
static _Atomic unsigned waits;

static _Thread_local struct burst {
  float spent_ns, extra_budget_ns;
  unsigned waits_seen, handed_since_wait;
} own __attribute__((tls_model("initial-exec")));

static void back_off(void) {
  float budget = BUDGET_GROWTH * (FIRST_BUDGET_NS + own.extra_budget_ns);
  own = (struct burst){.extra_budget_ns = budget < LARGEST_BUDGET_NS ? budget : LARGEST_BUDGET_NS};
}

bool burst_hands_off(float expected_ns) {
  if (own.spent_ns < FIRST_BUDGET_NS + own.extra_budget_ns) {
    own.spent_ns += expected_ns;
    return false;
  }
  unsigned waits_now = atomic_load_explicit(&waits, memory_order_relaxed);
  const void *latest = atomic_load_explicit(&submitter, memory_order_relaxed);
  bool is_alone = !latest || latest == &own;
  if (latest != &own)
    atomic_store_explicit(&submitter, &own, memory_order_relaxed);
  bool was_waited_for = own.handed_since_wait && waits_now != own.waits_seen;
  if (!is_alone || plugin_host->processors < 2 ||
      (was_waited_for && own.handed_since_wait < KERNELS_PER_WAIT)) {
    back_off();
    return false;
  }
  if (was_waited_for)
    own.extra_budget_ns = 0;
  own.handed_since_wait = was_waited_for ? 1 : own.handed_since_wait + 1;
  own.waits_seen = waits_now;
  return true;
}

void burst_note_wait(void) {
  atomic_fetch_add_explicit(&waits, 1, memory_order_relaxed);
}
