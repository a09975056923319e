/* Generated graphs: a workload for each shape and task length, and the efficiency of each. */
#include "bench.h"
#include "output/file.h"

#include <err.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static const char *const shape_names[SHAPES] = {"stencil", "fft", "tree", "random"};

void parse_shapes(const struct argp_state *state, char *list, graph_sweep *sweep) {
  const char *names[2 * SHAPES];
  int count = 0;
  parse_list(state, list, names, &count, 2 * SHAPES);
  for (int i = 0; i < count; i++) {
    bool known = false;
    for (int shape = 0; shape < SHAPES; shape++)
      if (strcasecmp(names[i], shape_names[shape]) == 0 || strcasecmp(names[i], "all") == 0)
        known = sweep->has_shape[shape] = true;
    if (!known)
      argp_error(state, "'%s' is not a shape: use stencil, fft, tree, random or all", names[i]);
  }
}

void parse_task_lengths(const struct argp_state *state, char *list, graph_sweep *sweep) {
  const char *texts[MAX_LENGTHS];
  sweep->length_count = 0;
  parse_list(state, list, texts, &sweep->length_count, MAX_LENGTHS);
  for (int i = 0; i < sweep->length_count; i++) {
    sweep->task_ns[i] = round(parse_duration(state, texts[i]));
    if (sweep->task_ns[i] <= (i ? sweep->task_ns[i - 1] : 0))
      argp_error(state, "task lengths must be above zero and rise, but '%s' does not", texts[i]);
  }
}

static void fill_in_defaults(const session *bench, graph_sweep *sweep) {
  if (!sweep->width)
    sweep->width = 8;
  if (!sweep->depth)
    sweep->depth = bench->tiny ? 10 : 200;
  if (!sweep->length_count)
    for (double ns = 250; sweep->length_count < (bench->tiny ? 2 : 10); ns *= 2)
      sweep->task_ns[sweep->length_count++] = ns;
  cpu_set_t cores;
  if (!sweep->workers && strcmp(bench->device, "cpu") == 0 &&
      sched_getaffinity(0, sizeof cores, &cores) == 0)
    sweep->workers = CPU_COUNT(&cores);
  if (!sweep->workers || sweep->workers > sweep->width)
    sweep->workers = sweep->width;
}

void generate_workloads(session *bench) {
  graph_sweep *sweep = &bench->sweep;
  fill_in_defaults(bench, sweep);
  bench->workloads = calloc(SHAPES * MAX_LENGTHS, sizeof *bench->workloads);
  if (!bench->workloads)
    err(EXIT_FAILURE, "cannot list the graphs");
  for (int shape = 0; shape < SHAPES; shape++)
    for (int i = 0; sweep->has_shape[shape] && i < sweep->length_count; i++) {
      workload *work = &bench->workloads[bench->count++];
      *work = (workload){.program = "graphs",
                         .kind = GRAPH,
                         .shape = shape_names[shape],
                         .task_ns = sweep->task_ns[i]};
      snprintf(work->name, sizeof work->name, "%s/%gus", work->shape, 1e-3 * work->task_ns);
      snprintf(work->arguments, sizeof work->arguments, "%s %d %d %.0f %d", work->shape,
               sweep->width, sweep->depth, work->task_ns, sweep->workers);
    }
  require_program(bench, bench->workloads);
}

double efficiency(const workload *work, contender who) {
  return 1e-3 * work->task_ns / credited_time(work, who);
}

/* The task length from which efficiency stays at 50% or more. */
typedef struct {
  enum { UNKNOWN, ABOUT, AT_MOST, ABOVE } bound;
  double task_ns;
} threshold;

static threshold half_efficiency(const session *bench, const workload *shortest, contender who) {
  const workload *longest = shortest + bench->sweep.length_count - 1;
  for (const workload *work = longest;; work--) {
    double here = efficiency(work, who);
    if (isnan(here))
      return (threshold){UNKNOWN, NAN};
    if (here < 0.5 && work == longest)
      return (threshold){ABOVE, work->task_ns};
    if (here < 0.5) {
      double share = (0.5 - here) / (efficiency(work + 1, who) - here);
      return (threshold){ABOUT, work->task_ns * pow(work[1].task_ns / work->task_ns, share)};
    }
    if (work == shortest)
      return (threshold){AT_MOST, work->task_ns};
  }
}

static void print_shape(const session *bench, const workload *shortest) {
  static const char *const signs[] = {[ABOUT] = "", [AT_MOST] = "<= ", [ABOVE] = "> "};
  const workload *end = shortest + bench->sweep.length_count;
  printf("%-15s", shortest->shape);
  for (const workload *work = shortest; work < end; work++)
    printf(" %4g", 1e-3 * work->task_ns);
  printf("  %12s\n", "50% from");
  for (contender who = 0; who <= LLVM_BEST; who++) {
    if (!is_shown(bench, shortest, who))
      continue;
    printf("  %-13s", printable(contender_name(bench, who), 13).text);
    for (const workload *work = shortest; work < end; work++)
      print_figure(100 * efficiency(work, who), 4, 0, '%');
    threshold half = half_efficiency(bench, shortest, who);
    printf("  %12s\n",
           half.bound == UNKNOWN
               ? "-"
               : format_phrase("%s%s", signs[half.bound], format_duration(half.task_ns).text).text);
  }
  putchar('\n');
}

phrase describe_sweep(const graph_sweep *sweep) {
  return format_phrase("width %d, depth %d, %d workers", sweep->width, sweep->depth,
                       sweep->workers);
}

void print_graphs(const session *bench) {
  printf("%s programs, %s, medians of up to %d runs.\nEfficiency by task length in us:\n\n",
         bench->flavour, describe_sweep(&bench->sweep).text, bench->repetitions);
  for (size_t i = 0; i < bench->count; i += bench->sweep.length_count)
    print_shape(bench, &bench->workloads[i]);
}

static json_t *describe_curve(const session *bench, const workload *shortest, contender who) {
  static const char *const bounds[] = {"unknown", "about", "at most", "above"};
  json_t *curve = json_array();
  for (int i = 0; i < bench->sweep.length_count; i++)
    json_array_append_new(curve, json_figure(efficiency(shortest + i, who)));
  threshold half = half_efficiency(bench, shortest, who);
  return json_pack("{s:o, s:o, s:s}", "efficiency", curve, "half_efficiency_ns",
                   json_figure(half.task_ns), "half_efficiency_is", bounds[half.bound]);
}

json_t *describe_graphs(const session *bench) {
  const graph_sweep *sweep = &bench->sweep;
  json_t *lengths = json_array(), *shapes = json_object();
  for (int i = 0; i < sweep->length_count; i++)
    json_array_append_new(lengths, json_figure(sweep->task_ns[i]));
  for (size_t i = 0; i < bench->count; i += sweep->length_count) {
    const workload *shortest = &bench->workloads[i];
    json_t *curves = json_object();
    for (contender who = 0; who <= LLVM_BEST; who++)
      if (is_shown(bench, shortest, who))
        json_object_set_new(curves, contender_name(bench, who),
                            describe_curve(bench, shortest, who));
    json_object_set_new(shapes, shortest->shape, curves);
  }
  return json_pack("{s:i, s:i, s:i, s:o, s:o}", "width", sweep->width, "depth", sweep->depth,
                   "workers", sweep->workers, "task_ns", lengths, "shapes", shapes);
}
