/* The options of `sluice bench`, and the order of its runs. */
#include "bench.h"
#include "commands.h"
#include "layout.h"

#include <argp.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TINY = 256, BUDGET, JSON, LABEL, WRAPPER };

static const struct argp_option options[] = {
    {"flavour", 'f', "NAME", 0, "Which build of the programs: cpu22 (default), cpu19 or sm90", 0},
    {"repetitions", 'r', "N", 0, "Runs of each workload on each runtime (default 5)", 0},
    {"timeout", 't', "SECONDS", 0, "Stop a run that takes longer (default 10)", 0},
    {"budget", BUDGET, "SECONDS", 0, "Start no run after this much time", 0},
    {"tiny", TINY, NULL, 0, "Use sizes that check the programs but are too small to time", 0},
    {"json", JSON, "FILE", 0, "Also write every sample to FILE", 0},
    {"label", LABEL, "TEXT", 0, "Describe the machine, in the table and in FILE", 0},
    {"wrapper", WRAPPER, "PROGRAM", 0, "Start each run through PROGRAM, which must exec it", 0},
    {0},
};

typedef struct {
  session bench;
  const char *json_file;
} request;

static int parse_number(const struct argp_state *state, const char *text, int most) {
  char *end;
  long number = strtol(text, &end, 10);
  if (*end || number < 1 || number > most)
    argp_error(state, "'%s' is not a whole number from 1 to %d", text, most);
  return (int)number;
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  enum { DAY_S = 86400 };
  request *asked = state->input;
  switch (key) {
  case 'f':
    asked->bench.flavour = argument;
    break;
  case 'r':
    asked->bench.repetitions = parse_number(state, argument, MAX_REPETITIONS);
    break;
  case 't':
    asked->bench.timeout_s = parse_number(state, argument, DAY_S);
    break;
  case BUDGET:
    asked->bench.budget_s = parse_number(state, argument, DAY_S);
    break;
  case TINY:
    asked->bench.tiny = true;
    break;
  case JSON:
    asked->json_file = argument;
    break;
  case LABEL:
    asked->bench.label = argument;
    break;
  case WRAPPER:
    asked->bench.wrapper = argument;
    break;
  default:
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[WORKLOAD...]",
    .doc = "Time the same binaries on Sluice and on LLVM's runtime, at its default and with its "
           "best helper-thread setting for each workload.\v"
           "A WORKLOAD is a row of the table, or `offload` or `host` for all of that kind. The "
           "exit status is 1 if Sluice or a hand-written version failed, and does not depend on "
           "speed.\n\n"
           "Examples:\n"
           "  sluice bench\n"
           "  sluice bench --flavour cpu19 --repetitions 9 chain stencil\n"
           "  sluice bench --json results.json offload",
};

/* Contenders take turns, and a different one goes first in each repetition, so that a change in the
 * machine's speed falls on them all. One that timed out is not tried again. */
static void run_all(session *bench) {
  double start = now_s();
  bool show_progress = isatty(STDERR_FILENO);
  for (int repetition = 0; repetition < bench->repetitions; repetition++)
    for (size_t i = 0; i < bench->count; i++)
      for (int turn = 0; turn < CONTENDERS; turn++) {
        workload *work = &bench->workloads[i];
        contender who = (repetition + turn) % CONTENDERS;
        bool out_of_time = bench->budget_s && now_s() - start > bench->budget_s;
        if (out_of_time || !takes_part(bench, work, who) || work->by[who].runs[TIMED_OUT])
          continue;
        if (show_progress)
          fprintf(stderr, "\r\033[Krun %d of %d: %s, %s", repetition + 1, bench->repetitions,
                  work->name, contender_names[who]);
        run_once(bench, work, who);
      }
  if (show_progress)
    fputs("\r\033[K", stderr);
}

static bool ours_succeeded(const session *bench) {
  static const contender ours[] = {SLUICE, BY_HAND};
  for (size_t i = 0; i < bench->count; i++)
    for (size_t n = 0; n < COUNT_OF(ours); n++) {
      const workload *work = &bench->workloads[i];
      const series *runs = &work->by[ours[n]];
      if (takes_part(bench, work, ours[n]) && (failures(runs) || !attempts(runs)))
        return false;
    }
  return true;
}

int bench_command(int argc, char **argv) {
  request asked = {.bench = {.flavour = "cpu22", .repetitions = 5, .timeout_s = 10}};
  session *bench = &asked.bench;
  int first_name;
  if (argp_parse(&parser, argc, argv, 0, &first_name, &asked) != 0)
    return EXIT_USAGE;
  bench->device = strncmp(bench->flavour, "cpu", strlen("cpu")) == 0 ? "cpu" : "gpu";
  path by_hand = sluice_path("bench/%s/by-hand", bench->flavour);
  bench->has_by_hand = access(by_hand.text, X_OK) == 0;
  load_workloads(bench, argv + first_name, argc - first_name);
  FILE *json = NULL;
  if (asked.json_file && !(json = fopen(asked.json_file, "we")))
    err(EXIT_FAILURE, "cannot write %s", asked.json_file);

  run_all(bench);
  print_table(bench);
  if (json && (!write_json(bench, json) || fclose(json) != 0))
    errx(EXIT_FAILURE, "cannot write %s: the disk is full, or the label is not UTF-8",
         asked.json_file);
  bool succeeded = ours_succeeded(bench);
  free(bench->workloads);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
