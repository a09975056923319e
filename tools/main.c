/* The `sluice` command: finds the subcommand and hands it the remaining arguments. */
#include "commands.h"

#include <argp.h>
#include <err.h>
#include <string.h>
#include <unistd.h>

/* glibc reads this from outside the executable. */
__attribute__((visibility("default"))) const char *argp_program_version = "sluice " SLUICE_VERSION;

static const struct command {
  const char *name, *summary;
  int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "Run a program on Sluice", run_command},
    {"info", "Show the devices, plugins and settings", info_command},
#ifdef SLUICE_WITH_TRACES
    {"report", "Show what a trace says about overlap", report_command},
    {"replay", "Simulate a trace under each policy", replay_command},
#endif
#ifdef SLUICE_WITH_BENCH
    {"bench", "Time the benchmarks on Sluice and on LLVM", bench_command},
#endif
};

struct choice {
  const struct command *command;
  int position;
};

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  struct choice *choice = state->input;
  if (key == ARGP_KEY_NO_ARGS)
    argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
  if (key != ARGP_KEY_ARG)
    return ARGP_ERR_UNKNOWN;
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    if (strcmp(argument, commands[i].name) == 0)
      *choice = (struct choice){&commands[i], state->next - 1};
  if (!choice->command)
    argp_error(state, "unknown command '%s'", argument);
  state->next = state->argc;
  return 0;
}

/* A full disk must not look like success. */
static void check_standard_output(int status, void *unused) {
  (void)unused;
  if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
    warnx("cannot write to standard output");
    _exit(EXIT_FAILURE);
  }
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "restart") == 0)
    return restart_command(argc - 1, argv + 1);
  if (argc > 1 && strcmp(argv[1], "help") == 0) { /* help [COMMAND] is [COMMAND] --help */
    argv[1] = argv[argc - 1];
    argv[argc - 1] = "--help";
  }
  if (on_exit(check_standard_output, NULL) != 0)
    return EXIT_FAILURE;

  struct argp_option listing[COUNT_OF(commands) + 3] = {{.doc = "Commands:"}};
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    listing[i + 1] = (struct argp_option){.name = commands[i].name,
                                          .flags = OPTION_DOC | OPTION_NO_USAGE,
                                          .doc = commands[i].summary};
  listing[COUNT_OF(commands) + 1] = (struct argp_option){.doc = "Options:", .group = -1};
  const struct argp parser = {
      .options = listing,
      .parser = parse_option,
      .args_doc = "COMMAND [ARGUMENT...]",
      .doc = "Sluice is an OpenMP offload runtime that hands dependences to the device.\v"
             "The exit status is 0 for success, 1 for a failure, 2 for a wrong command line, and "
             "126 if the installation or its libomp is unusable. `run` has its program's.\n\n"
             "Examples:\n"
             "  sluice run -- ./solver input.dat\n"
             "  sluice info\n"
             "  sluice run --help",
  };
  struct choice choice = {0};
  argp_err_exit_status = EXIT_USAGE;
  if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &choice) != 0 || !choice.command)
    return EXIT_USAGE;

  char name[32];
  snprintf(name, sizeof name, "sluice %s", choice.command->name);
  argv[choice.position] = name;
  return choice.command->run(argc - choice.position, argv + choice.position);
}
