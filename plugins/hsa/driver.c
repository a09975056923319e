#include "hsa/driver.h"

#include "common/driver_library.h"
#include "support/heap.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#define KERNEL_DRIVER "/dev/kfd"

hsa_driver hsa;

static void note_fork(void) {
  hsa.broken = "HSA cannot be used in a child process until it calls exec";
}

/* Whatever the cause, the runtime says that it is out of resources. */
static sluice_status initialise(void) {
  hsa_status_t result = hsa.init();
  if (result == HSA_STATUS_SUCCESS || access(KERNEL_DRIVER, R_OK | W_OK) == 0)
    return driver_check(result, "initialise the runtime");
  if (errno == ENOENT)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "found no AMD GPU: there is no " KERNEL_DRIVER);
  return PLUGIN_FAIL(SLUICE_FAILED,
                     "cannot open " KERNEL_DRIVER ": %m; join the group that owns it");
}

sluice_status driver_open(void) {
#define HSA_SYMBOL(name) {"hsa_" #name, &hsa.name},
  static const driver_symbol symbols[] = {HSA_FUNCTIONS(HSA_SYMBOL)};
  SLUICE_TRY(driver_library_open(SLUICE_HSA_LIBRARY, symbols, COUNT_OF(symbols)));
  SLUICE_TRY(initialise());
  uint64_t hertz = 0;
  HSA_TRY(hsa.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hertz), "read its clock rate");
  hsa.ticks_per_millisecond = MAX(hertz / 1000, 1);
  return pthread_atfork(NULL, NULL, note_fork) == 0 ? SLUICE_OK : PLUGIN_NO_HOST_MEMORY();
}

void driver_note_fault(const char *cause) {
  static atomic_flag noted = ATOMIC_FLAG_INIT;
  static char message[320];
  if (!atomic_flag_test_and_set(&noted)) {
    snprintf(message, sizeof message, "work failed on the GPU: %s", cause);
    hsa.broken = message;
  }
  /* The loser of a race returns only once the fault shows. */
  while (driver_is_usable())
    sched_yield();
}

const char *driver_explain(hsa_status_t result) {
  const char *text = NULL;
  return hsa.status_string(result, &text) == HSA_STATUS_SUCCESS && text ? text : "unknown error";
}
