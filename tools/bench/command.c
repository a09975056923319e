/* The options of `sluice bench`, and the order of its runs. */
#include "bench.h"
#include "commands.h"
#include "layout.h"
#include "output/file.h"

#include <argp.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TINY = 256, BUDGET, JSON, SVG, LABEL, WRAPPER, WIDTH, DEPTH, TASK_LENGTH, WORKERS };

static const struct argp_option options[] = {
    {"flavour", 'f', "NAME", 0, "Which build of the programs: cpu22 (default), cpu19, sm90, gfx90a",
     0},
    {"policy", 'p', "LIST", 0, "Also run Sluice under these policies: names, paths or all", 0},
    {"repetitions", 'r', "N", 0, "Runs of each workload on each runtime (default 5)", 0},
    {"timeout", 't', "SECONDS", 0, "Stop a run that takes longer (default 10)", 0},
    {"budget", BUDGET, "SECONDS", 0, "Start no run after this much time", 0},
    {"tiny", TINY, NULL, 0, "Use sizes that check the programs but are too small to time", 0},
    {"json", JSON, "FILE", 0, "Also write every sample to FILE", 0},
    {"svg", SVG, "FILE", 0, "Also draw a chart", 0},
    {"label", LABEL, "TEXT", 0, "Describe the machine, in the table and in FILE", 0},
    {"wrapper", WRAPPER, "PROGRAM", 0, "Start each run through PROGRAM, which must exec it", 0},
    {.doc = "Generated graphs, in place of the workloads:"},
    {"graph", 'g', "LIST", 0, "Shapes: stencil, fft, tree, random or all", 0},
    {"width", WIDTH, "N", 0, "Tasks in a level (default 8)", 0},
    {"depth", DEPTH, "N", 0, "Levels (default 200)", 0},
    {"task-length", TASK_LENGTH, "LIST", 0, "Such as 1us,10us (default: 250ns doubling to 128us)",
     0},
    {"workers", WORKERS, "N", 0,
     "Tasks at once at 100% efficiency (default: the cores; on a GPU, the width)", 0},
    {0},
};

typedef struct {
  session bench;
  const char *json_file, *svg_file;
} request;

static error_t parse_graph_option(int key, char *argument, struct argp_state *state,
                                  session *bench) {
  enum { LARGEST = 1000000 };
  graph_sweep *sweep = &bench->sweep;
  if (key == 'g') {
    bench->of_graphs = true;
    parse_shapes(state, argument, sweep);
  } else if (key == TASK_LENGTH) {
    parse_task_lengths(state, argument, sweep);
  } else if (key == WIDTH || key == DEPTH) {
    *(key == WIDTH ? &sweep->width : &sweep->depth) = parse_number(state, argument, LARGEST);
  } else if (key == WORKERS) {
    sweep->workers = parse_number(state, argument, LARGEST);
  } else if (key == ARGP_KEY_SUCCESS && !bench->of_graphs &&
             (sweep->width || sweep->depth || sweep->workers || sweep->length_count)) {
    argp_error(state, "--width, --depth, --task-length and --workers need --graph");
  } else if (key == ARGP_KEY_ARG && bench->of_graphs) {
    argp_error(state, "--graph takes no workload such as '%s'; put commas between shapes",
               argument);
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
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
  case SVG:
    asked->svg_file = argument;
    break;
  case 'p':
    parse_policies(state, argument, &asked->bench.policies);
    break;
  default:
    return parse_graph_option(key, argument, state, &asked->bench);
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
           "  sluice bench --json results.json offload\n"
           "  sluice bench --policy all --svg policies.svg cholesky pipeline\n"
           "  sluice bench --graph stencil,fft --width 16 --svg efficiency.svg",
};

static int list_contenders(const session *bench, const workload *work, contender list[CONTENDERS]) {
  int count = 0;
  for (contender who = 0; who < CONTENDERS; who++)
    if (takes_part(bench, work, who))
      list[count++] = who;
  return count;
}

static void show_progress(const session *bench, const workload *work, contender who, double share,
                          double elapsed_s) {
  fprintf(stderr, "\r\033[K%3.0f%%  %s, %s", 100 * share, work->name,
          printable(contender_name(bench, who), 24).text);
  if (elapsed_s > 2 && share > 0)
    fprintf(stderr, "  (about %.0f s left)", elapsed_s / share - elapsed_s);
}

/* Contenders take turns, and a different one goes first in each repetition, so that a change in the
 * machine's speed falls on them all. One that timed out is not tried again. */
static void run_all(session *bench) {
  double start = now_s();
  bool on_terminal = isatty(STDERR_FILENO);
  size_t rounds = bench->repetitions * bench->count;
  for (size_t round = 0; round < rounds; round++) {
    workload *work = &bench->workloads[round % bench->count];
    contender contenders[CONTENDERS];
    int count = list_contenders(bench, work, contenders);
    for (int turn = 0; turn < count; turn++) {
      contender who = contenders[(round / bench->count + turn) % count];
      double elapsed_s = now_s() - start;
      if ((bench->budget_s && elapsed_s > bench->budget_s) || work->by[who].runs[TIMED_OUT])
        continue;
      if (on_terminal)
        show_progress(bench, work, who, ((double)round + (double)turn / count) / (double)rounds,
                      elapsed_s);
      run_once(bench, work, who);
    }
  }
  if (on_terminal)
    fputs("\r\033[K", stderr);
}

static bool ours_succeeded(const session *bench) {
  for (const workload *work = bench->workloads; work < bench->workloads + bench->count; work++)
    for (contender who = 0; who < CONTENDERS; who++)
      if (!is_llvm(who) && takes_part(bench, work, who) && isnan(credited_time(work, who)))
        return false;
  return true;
}

int bench_command(int argc, char **argv) {
  request asked = {.bench = {.flavour = "cpu22", .repetitions = 5, .timeout_s = 10}};
  session *bench = &asked.bench;
  int first_name;
  if (argp_parse(&parser, argc, argv, 0, &first_name, &asked) != 0)
    return EXIT_USAGE;
  if (access(sluice_path("bench").text, F_OK) != 0)
    errx(EXIT_FAILURE, "the benchmarks are not installed: run build/bin/sluice in a checkout");
  bench->device = strncmp(bench->flavour, "cpu", strlen("cpu")) == 0 ? "cpu" : "gpu";
  path by_hand = sluice_path("bench/%s/by-hand", bench->flavour);
  bench->has_by_hand = access(by_hand.text, X_OK) == 0;
  if (bench->of_graphs)
    generate_workloads(bench);
  else
    load_workloads(bench, argv + first_name, argc - first_name);
  FILE *json = open_output(asked.json_file), *svg = open_output(asked.svg_file);

  run_all(bench);
  if (json != stdout && svg != stdout)
    print_table(bench);
  if (svg) {
    draw_chart(bench, svg);
    close_output(svg, asked.svg_file);
  }
  if (json)
    finish_json(describe_session(bench), json, asked.json_file);
  bool succeeded = ours_succeeded(bench);
  free(bench->workloads);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
