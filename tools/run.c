/* `sluice run`: becomes the program, so signals, output and the exit status are all its own. */
#include "commands.h"
#include "layout.h"

#include <argp.h>
#include <err.h>
#include <stdbool.h>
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

enum { REMOTE_KEY = 256, FIRST_SETTING_KEY };

typedef struct request {
  char **program;
  bool is_remote;
} request;

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  request *asked = state->input;
  size_t setting = (size_t)key - FIRST_SETTING_KEY;
  if (setting < COUNT_OF(settings)) {
    if (setenv(settings[setting].variable, argument ? argument : "1", 1) != 0)
      err(EXIT_CANNOT_RUN, "cannot set %s", settings[setting].variable);
  } else if (key == REMOTE_KEY) {
    asked->is_remote = true;
  } else if (key == ARGP_KEY_ARG) {
    asked->program = &state->argv[state->next - 1];
    state->next = state->argc;
  } else if (key == ARGP_KEY_NO_ARGS) {
    argp_error(state, "no program to run");
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

/* The word before the program, at the least the command's name, makes room for the supervisor's. */
static _Noreturn void become_remote_rank(char **program) {
  path supervisor = sluice_path("lib/sluice/sluice-remote");
  if (access(supervisor.text, F_OK) != 0)
    errx(EXIT_CANNOT_RUN, "--remote needs a Sluice that was built with MPI (%s is missing)",
         supervisor.text);
  use_library("libsluice-preload-remote.so");
  program[-1] = supervisor.text;
  execv(supervisor.text, program - 1);
  err(EXIT_CANNOT_RUN, "cannot run %s", supervisor.text);
}

int run_command(int argc, char **argv) {
  struct argp_option options[COUNT_OF(settings) + 2] = {
      [COUNT_OF(settings)] = {.name = "remote",
                              .key = REMOTE_KEY,
                              .doc =
                                  "Under mpiexec or srun: rank 0 runs the program, and the other "
                                  "ranks serve their devices to it"}};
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
             "  mpiexec -n 4 sluice run --bind-device -- ./solver input.dat\n"
             "  mpiexec -n 4 sluice run --remote -- ./solver input.dat",
  };
  request asked = {0};
  if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &asked) != 0 || !asked.program)
    return EXIT_USAGE;
  char **program = asked.program;

  use_sluice();
  if (asked.is_remote)
    become_remote_rank(program);
  execvp(program[0], program);
  err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", program[0]);
}
