/* `sluice info`: loads the runtime as a program would, and lets it describe itself. */
#include "commands.h"
#include "layout.h"

#include <argp.h>
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

static void *load(const char *name) {
  path file = sluice_path("%s", name);
  void *library = dlopen(file.text, RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    errx(EXIT_FAILURE, "cannot load the runtime: %s", dlerror());
  return library;
}

int info_command(int argc, char **argv) {
  static const struct argp parser = {
      .doc = "Show the devices, why a plugin did not load, the libomp in use and every setting.\v"
             "Examples:\n"
             "  sluice info\n"
             "  SLUICE_CPU_DEVICES=1 sluice info",
  };
  if (argp_parse(&parser, argc, argv, 0, NULL, NULL) != 0)
    return EXIT_USAGE;

  load("lib/libomp.so.5");
  int (*print_info)(void) = dlsym(load("lib/sluice/libsluice.so"), "sluice_print_info");
  if (!print_info)
    errx(EXIT_FAILURE, "the runtime does not belong to this command: %s", dlerror());
  return print_info();
}
