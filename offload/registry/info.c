/* What `sluice info` prints. */
#include "sluice/info.h"

#include "base/llvm.h"
#include "base/placement.h"
#include "base/settings.h"
#include "registry/info.h"
#include "registry/user_plugin.h"

void info_print_device(const sluice_device_info *info) {
  printf("%s (%s), %llu MiB, %d kernel streams, threads on %s\n", info->name, info->architecture,
         (unsigned long long)(info->memory_bytes >> 20),
         settings.streams ? (int)settings.streams : info->compute_streams,
         placement_describe(info->pci_address).text);
}

static void print_plugin(struct plugin *plugin) {
  if (plugin_open(plugin)) {
    printf("  %s: not loaded: %s\n", plugin->name, failure_cause());
    return;
  }
  for (int index = 0; index < plugin->device_count; index++) {
    sluice_device_info info = {0};
    printf("  %s device %d: ", plugin->name, index);
    if (plugin->table->describe(index, &info))
      printf("%s\n", failure_cause());
    else
      info_print_device(&info);
  }
}

__attribute__((visibility("default"))) int sluice_print_info(void) {
  static const char *const policies[] = {"disabled", "default", "mandatory"};
  sluice_status status = settings_read();
  if (status)
    report("%s", failure_cause());
  printf("Sluice %s\nlibomp: %s\n\n", SLUICE_VERSION, llvm_path());
  printf("Devices (a program gets those that its images fit):\n");
  if (user_plugin())
    print_plugin(user_plugin());
  for (struct plugin *plugin = plugins; plugin < plugins + PLUGINS; plugin++)
    print_plugin(plugin);
  printf("\nSettings:\n");
  settings_print(stdout);
  printf("  OMP_TARGET_OFFLOAD = %s\n      whether a region may run on the host instead\n",
         policies[llvm.offload_policy()]);
  return status || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
