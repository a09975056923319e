#include "registry/user_plugin.h"

#include "base/report.h"
#include "base/settings.h"
#include "sluice/remote.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static sluice_status check_members(const sluice_plugin *table) {
#define REQUIRE(member)                                                                            \
  if (!table->member)                                                                              \
  return fail(SLUICE_INVALID, "its table lacks '" #member "', which every plugin must have")
  REQUIRE(name);
  REQUIRE(open);
  REQUIRE(describe);
  REQUIRE(image_fits);
  REQUIRE(device_open);
  REQUIRE(device_close);
  REQUIRE(module_load);
  REQUIRE(module_variable);
  REQUIRE(module_kernel);
  REQUIRE(module_start);
  REQUIRE(module_unload);
  REQUIRE(allocate);
  REQUIRE(release);
  REQUIRE(stream_create);
  REQUIRE(stream_destroy);
  REQUIRE(copy);
  REQUIRE(launch);
  REQUIRE(wait);
  REQUIRE(mark);
  REQUIRE(poll);
  REQUIRE(sync);
#undef REQUIRE
  return SLUICE_OK;
}

static sluice_status load(struct plugin *plugin, const char *given) {
  if (getenv(SLUICE_REMOTE_VARIABLE))
    return fail(SLUICE_INVALID,
                "it does not go with --remote, whose servers have only Sluice's own");
  char path[PATH_MAX + 2];
  (void)snprintf(path, sizeof path, "%s%s", strchr(given, '/') ? "" : "./", given);
  void *file = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!file)
    return fail(SLUICE_INVALID, "%s", dlerror());
  const sluice_plugin *table = dlsym(file, SLUICE_PLUGIN_SYMBOL);
  if (!table)
    return fail(SLUICE_INVALID, "it does not export " SLUICE_PLUGIN_SYMBOL);
  if (table->abi != SLUICE_PLUGIN_ABI)
    return fail(SLUICE_UNSUPPORTED,
                "it was built for plugin interface %u, and this Sluice has interface %d; build it "
                "again with this Sluice's sluice/plugin.h",
                table->abi, SLUICE_PLUGIN_ABI);
  SLUICE_TRY(check_members(table));
  *plugin = (struct plugin){.name = table->name, .tried = true};
  return plugin_start(plugin, table);
}

struct plugin *user_plugin(void) {
  static struct plugin plugin;
  if (settings.plugin && !plugin.tried && load(&plugin, settings.plugin))
    report_fatal("cannot use the plugin %s (SLUICE_PLUGIN): %s", settings.plugin, failure_cause());
  return plugin.tried ? &plugin : NULL;
}

bool user_plugin_takes(const sluice_image *image) {
  const struct plugin *plugin = user_plugin();
  for (int index = 0; plugin && index < plugin->device_count; index++)
    if (plugin->table->image_fits(index, image) == SLUICE_OK)
      return true;
  return false;
}
