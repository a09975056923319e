/* `sluice run`: becomes the program, so signals, output and the exit status are all its own. */
#include "commands.h"
#include "layout.h"

#include <argp.h>
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

/* Options that only set a variable, to 1 if they take no value. The runtime checks the value. */
static const struct setting {
  const char *option, *value, *variable, *help;
} settings[] = {
#define SETTING(option, value, variable, help) {option, value, variable, help " (" variable ")"}
    SETTING("cpu-devices", "N", "SLUICE_CPU_DEVICES", "Number of CPU devices"),
    SETTING("streams", "N", "SLUICE_STREAMS", "Number of kernel streams on each device"),
    SETTING("bind-device", NULL, "SLUICE_BIND_DEVICE",
            "Use only the nearest GPU that other ranks have left free"),
    SETTING("policy", "NAME", "SLUICE_POLICY",
            "Scheduling policy: chain, round-robin, critical-path, host-wait, serial, chaos, or "
            "the path of a shared object"),
    SETTING("seed", "N", "SLUICE_SEED", "Seed of the chaos policy"),
    SETTING("trace", "FILE", "SLUICE_TRACE", "Record a trace for `sluice report` and Perfetto"),
    SETTING("watchdog", "TIME", "SLUICE_WATCHDOG",
            "Report what is pending when nothing has moved for this long, such as 30s"),
    SETTING("stats", NULL, "SLUICE_STATS", "Print the runtime's counters at exit"),
#undef SETTING
};

enum { FIRST_SETTING_KEY = 256 };

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  char ***program = state->input;
  size_t setting = (size_t)key - FIRST_SETTING_KEY;
  if (setting < COUNT_OF(settings)) {
    if (setenv(settings[setting].variable, argument ? argument : "1", 1) != 0)
      err(EXIT_CANNOT_RUN, "cannot set %s", settings[setting].variable);
  } else if (key == ARGP_KEY_ARG) {
    *program = &state->argv[state->next - 1];
    state->next = state->argc;
  } else if (key == ARGP_KEY_NO_ARGS) {
    argp_error(state, "no program to run");
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

int run_command(int argc, char **argv) {
  struct argp_option options[COUNT_OF(settings) + 1] = {0};
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    options[i] = (struct argp_option){.name = settings[i].option,
                                      .key = FIRST_SETTING_KEY + (int)i,
                                      .arg = settings[i].value,
                                      .doc = settings[i].help};
  const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .args_doc = "[--] PROGRAM [ARGUMENT...]",
      .doc = "Run an unmodified OpenMP program on Sluice.\v"
             "The exit status is the program's, or 127 if it is not found and 126 if it cannot be "
             "run. `sluice info` lists every setting.\n\n"
             "Examples:\n"
             "  sluice run -- ./solver input.dat\n"
             "  sluice run --cpu-devices 1 --stats -- ./solver input.dat\n"
             "  mpiexec -n 4 sluice run --bind-device -- ./solver input.dat",
  };
  char **program = NULL;
  if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, (void *)&program) != 0 || !program)
    return EXIT_USAGE;

  use_sluice();
  execvp(program[0], program);
  err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", program[0]);
}
