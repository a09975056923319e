/* What include/sluice/plugin.h promises, tried on any plugin.
 *
 * usage: plugin-contract PLUGIN PROGRAM [MODEL]
 *
 * PROGRAM is kernels.c, built for the plugin's devices. MODEL is the driver model that stands in
 * for the plugin's driver, with MODEL_FAIL_KERNEL=doomed. */
#include "rig.h"

#include <err.h>

static int run(const char *name, const test_list *list) {
  return _cmocka_run_group_tests(name, list->tests, list->count, NULL, NULL);
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4)
    errx(2, "expected PLUGIN PROGRAM [MODEL]");
  rig_load(argv[1], argv[2], argv[3]);
  int failed = run("modules", &module_tests);
  failed += run("memory", &memory_tests);
  failed += run("timelines", &timeline_tests);
  if (argv[3]) {
    failed += run("economy", &economy_tests);
    failed += run("failures", &failure_tests);
    /* The HSA runtime counts references, so it cannot shut down beneath a plugin. */
    if (!plugin_is("hsa"))
      failed += run("shutdown", &shutdown_tests);
  }
  return failed != 0;
}
