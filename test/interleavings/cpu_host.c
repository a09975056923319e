/* What the CPU plugin's streams and crew need around them. */
#include "cpu/burst.h"
#include "cpu/context.h"
#include "cpu/spinners.h"
#include "explore.h"

#include <time.h>

static sluice_status start_thread(pthread_t *thread, const char *name, const char *pci_address,
                                  void (*body)(void *), void *argument) {
  (void)name, (void)pci_address;
  *thread = explore_start(body, argument);
  return SLUICE_OK;
}

const sluice_host *plugin_host =
    &(const sluice_host){.start_thread = start_thread, .processors = 3};
_Thread_local cpu_thread this_thread;

void spinners_begin_work(void) {}
void spinners_end_work(void) {}
void spinners_wake_one(void) {}
void burst_note_wait(void) {}

bool burst_hands_off(float expected_ns) {
  (void)expected_ns;
  return false;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  (void)clock;
  *time = (struct timespec){0};
  return 0;
}
