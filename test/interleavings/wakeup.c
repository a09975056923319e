/* support/wakeup.h */
#include "support/wakeup.h"
#include "explore.h"

static wakeup news;
static atomic_bool flags[2];

static void raise_flag(void *flag) {
  atomic_store_explicit((atomic_bool *)flag, true, memory_order_release);
  wakeup_notify(&news);
}

static void await_flag(void *flag) {
  for (;;) {
    uint32_t ticket = wakeup_prepare(&news);
    if (atomic_load_explicit((atomic_bool *)flag, memory_order_acquire))
      return;
    wakeup_sleep(&news, ticket);
  }
}

static void two_sleepers_and_two_wakers(void) {
  pthread_t sleeper = explore_start(await_flag, &flags[0]);
  explore_start(raise_flag, &flags[0]);
  explore_start(raise_flag, &flags[1]);
  await_flag(&flags[1]);
  await_flag(&flags[0]);
  pthread_join(sleeper, NULL);
}

const scenario scenarios[] = {SCENARIO(two_sleepers_and_two_wakers), {0}};
