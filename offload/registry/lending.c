/* What a server of remote devices borrows from the runtime. */
#include "sluice/remote.h"

#include "base/job.h"
#include "base/report.h"
#include "base/settings.h"
#include "registry/plugins.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void sluice_place_in_job(int *rank, int *ranks) {
  job place = job_read();
  *rank = place.rank;
  *ranks = place.ranks;
}

/* A bad setting is left unset. Rank 0 has the same ones, and reports it. */
static void read_settings(void) {
  sluice_status ignored = settings_read_quietly();
  (void)ignored;
  if (!settings.cpu_devices)
    settings.cpu_devices = 1; /* more would only share the rank's processors */
}

EXPORTED sluice_status sluice_lend_plugin(const char *name, const sluice_plugin **table,
                                          int *device_count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  for (struct plugin *plugin = plugins; plugin < plugins + PLUGINS; plugin++) {
    if (strcmp(plugin->name, name) != 0)
      continue;
    SLUICE_TRY(plugin_open(plugin));
    *table = plugin->table;
    *device_count = plugin->device_count;
    return SLUICE_OK;
  }
  return fail(SLUICE_NOT_FOUND, "there is no %s plugin", name);
}

EXPORTED const char *sluice_failure_cause(void) {
  return failure_cause();
}
