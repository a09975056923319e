/* The rest of the runtime, as the scheduler sees it: the default policy, no trace and no tool. */
#include "base/stats.h"
#include "base/thread.h"
#include "explore.h"
#include "observe/observe.h"
#include "sched/failure.h"
#include "sched/holds.h"
#include "sched/steering.h"

struct settings settings;
struct steering steering;
atomic_bool tracing;
bool tool_is_active;
_Thread_local const construct *construct_served;

sluice_status thread_start(pthread_t *thread, const char *name, const char *pci_address,
                           void (*body)(void *), void *argument) {
  (void)name, (void)pci_address;
  *thread = explore_start(body, argument);
  return SLUICE_OK;
}

bool thread_is_ours(void) {
  return false;
}

void thread_at_exit(void (*release)(void)) {
  (void)release;
}

void holds_adjust(int change) {
  (void)change;
}

phrase phrase_of(const char *format, ...) {
  (void)format;
  return (phrase){0};
}

void construct_failed(const construct *failed) {
  (void)failed;
  explore_fail("an operation was given up");
}
