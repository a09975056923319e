#include "registry/plugins.h"

#include "base/placement.h"
#include "base/settings.h"
#include "base/thread.h"
#include "sluice/remote.h"
#include "support/heap.h"

#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

struct plugin plugins[PLUGINS] = {
    {.name = "cuda", .elf_machine = EM_CUDA, .drives_gpus = true},
    {.name = "hsa", .elf_machine = EM_AMDGPU, .drives_gpus = true},
    {.name = "cpu", .elf_machine = EM_X86_64},
};

static const sluice_host *host_services(void) {
  static sluice_host host;
  if (!host.fail)
    host = (sluice_host){.fail = fail_with,
                         .start_thread = thread_start,
                         .place_thread = placement_bind,
                         .processors = placement_processor_count(),
                         .cpu_devices = (int)settings.cpu_devices,
                         .stack_bytes = settings.stack_bytes,
                         .heap_bytes = settings.heap_bytes,
                         .dynamic_shared_bytes = settings.dynamic_shared_bytes,
                         .device_debug = settings.device_debug,
                         .teams_limit = settings.teams_limit,
                         .threads_limit = settings.threads_limit,
                         .stats = settings.stats};
  return &host;
}

static char own_folder[PATH_MAX];

/* Now, for the program may change its directory later and the path may be relative. */
__attribute__((constructor)) static void find_own_folder(void) {
  Dl_info self;
  if (dladdr(own_folder, &self) && realpath(self.dli_fname, own_folder))
    *strrchr(own_folder, '/') = '\0';
}

/* In a remote job each plugin is replaced by the servers' devices of its kind. */
static const sluice_plugin *table_in(void *file, const struct plugin *plugin, bool is_remote) {
  void *symbol = dlsym(file, is_remote ? "sluice_remote_plugin" : SLUICE_PLUGIN_SYMBOL);
  return symbol && is_remote ? ((__typeof__(sluice_remote_plugin) *)symbol)(plugin->name) : symbol;
}

static sluice_status load(struct plugin *plugin) {
  bool is_remote = getenv(SLUICE_REMOTE_VARIABLE);
  if (is_remote && settings.bind_device)
    return fail(SLUICE_INVALID, "--bind-device (SLUICE_BIND_DEVICE) does not go with --remote, "
                                "where the program gets every device of the servers");
  const char *name = is_remote ? "mpi" : plugin->name;
  char path[2 * PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/plugin-%s.so", own_folder, name);
  if (access(path, F_OK))
    return fail(SLUICE_UNSUPPORTED, "this build of Sluice has no %s plugin (%s is missing)", name,
                path);
  void *file = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const sluice_plugin *table = file ? table_in(file, plugin, is_remote) : NULL;
  if (!table)
    return fail(SLUICE_FAILED, "cannot load the %s plugin: %s", name, dlerror());
  if (table->abi != SLUICE_PLUGIN_ABI)
    return fail(SLUICE_UNSUPPORTED, "%s has plugin ABI version %u, but this Sluice needs %d", path,
                table->abi, SLUICE_PLUGIN_ABI);
  return plugin_start(plugin, table);
}

sluice_status plugin_start(struct plugin *plugin, const sluice_plugin *table) {
  plugin->table = table;
  int count = 0;
  SLUICE_TRY(table->open(host_services(), &count));
  if (!count)
    return fail(SLUICE_NOT_FOUND, "the %s driver reports no device", plugin->name);
  plugin->device_count = count;
  return SLUICE_OK;
}

sluice_status plugin_open(struct plugin *plugin) {
  if (!plugin->tried) {
    plugin->tried = true;
    plugin->status = load(plugin);
    if (plugin->status)
      plugin->cause = heap_checked(strdup(failure_cause()));
  }
  return plugin->status ? fail(plugin->status, "%s", plugin->cause) : SLUICE_OK;
}
