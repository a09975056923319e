/* `sluice info`: loads the runtime as a program would, and lets it describe itself. */
#include "commands.h"
#include "runtime.h"

#include <argp.h>

int info_command(int argc, char **argv) {
  static const struct argp parser = {
      .doc = "Show the devices, why a plugin did not load, the libomp in use and every setting.\v"
             "Examples:\n"
             "  sluice info\n"
             "  SLUICE_CPU_DEVICES=1 sluice info",
  };
  if (argp_parse(&parser, argc, argv, 0, NULL, NULL) != 0)
    return EXIT_USAGE;

  int (*print_info)(void) = runtime_function("sluice_print_info");
  return print_info();
}
