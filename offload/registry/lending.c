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

static void fill_in(uint64_t *setting, uint64_t value) {
  if (!*setting)
    *setting = value;
}

/* A launcher need not pass variables on to other machines. A bad one is left unset here, and rank 0
 * reports its own. */
static void read_settings(const sluice_host *programs) {
  sluice_status ignored = settings_read_quietly();
  (void)ignored;
  fill_in(&settings.stack_bytes, programs->stack_bytes);
  fill_in(&settings.heap_bytes, programs->heap_bytes);
  fill_in(&settings.dynamic_shared_bytes, programs->dynamic_shared_bytes);
  fill_in(&settings.device_debug, programs->device_debug);
  fill_in(&settings.teams_limit, programs->teams_limit);
  fill_in(&settings.threads_limit, programs->threads_limit);
  fill_in(&settings.cpu_devices, programs->cpu_devices);
  fill_in(&settings.cpu_devices, 1); /* more would only share the rank's processors */
}

EXPORTED sluice_status sluice_lend_plugin(const char *name, const sluice_host *programs,
                                          const sluice_plugin **table, int *device_count) {
  static bool has_settings; /* a server is one thread */
  if (!has_settings)
    read_settings(programs);
  has_settings = true;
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
