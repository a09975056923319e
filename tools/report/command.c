/* The options of `sluice report`. */
#include "commands.h"
#include "options.h"
#include "output/file.h"
#include "report/report.h"

#include <err.h>
#include <math.h>

enum { SVG = 256, DOT, JSON, FROM, TO };

static const struct argp_option options[] = {
    {"svg", SVG, "FILE", 0, "Draw the timeline", 0},
    {"dot", DOT, "FILE", 0, "Write the task graph, for Graphviz", 0},
    {"json", JSON, "FILE", 0, "Write every figure, for scripts", 0},
    {"from", FROM, "TIME", 0, "Begin the timeline here, such as 20ms", 0},
    {"to", TO, "TIME", 0, "End the timeline here", 0},
    {0},
};

typedef struct {
  trace recorded;
  const char *files[JSON - SVG + 1];
  double from, to;
} request;

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  request *asked = state->input;
  if (key == ARGP_KEY_INIT)
    state->child_inputs[0] = &asked->recorded;
  else if (key >= SVG && key <= JSON)
    asked->files[key - SVG] = argument;
  else if (key == FROM || key == TO)
    *(key == FROM ? &asked->from : &asked->to) = parse_duration(state, argument);
  else if (key == ARGP_KEY_END && asked->from >= asked->to)
    argp_error(state, "--from must be earlier than --to");
  else
    return ARGP_ERR_UNKNOWN;
  return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &trace_parser}, {0}},
    .doc = "Show how well a recorded run overlapped its work, and what held it back.\v"
           "TRACE may be - for standard input. A FILE may be - for standard output, and then "
           "replaces the summary. The traces of an MPI job's ranks are merged: name them, or "
           "the TRACE that the job was given.\n\n"
           "Examples:\n"
           "  sluice run --trace run.json -- ./solver\n"
           "  sluice report run.json\n"
           "  sluice report run.json --svg timeline.svg --from 20ms --to 25ms\n"
           "  sluice report run.json --operations 1-60 --dot - | dot -Tsvg >graph.svg",
};

static void write_output(const request *asked, const findings *found, int kind) {
  const char *name = asked->files[kind - SVG];
  FILE *file = open_output(name);
  if (kind == JSON) {
    finish_json(describe_findings(found), file, name);
    return;
  }
  if (kind == SVG)
    draw_timeline(found, asked->from, asked->to, file);
  else
    draw_graph(found, file);
  close_output(file, name);
}

int report_command(int argc, char **argv) {
  request asked = {.to = INFINITY};
  trace *recorded = &asked.recorded;
  if (argp_parse(&parser, argc, argv, 0, NULL, &asked) != 0)
    return EXIT_USAGE;
  choose_parts(recorded);
  for (size_t i = 0; i < COUNT_OF(asked.files); i++)
    VECTOR_FOREACH (one, &recorded->parts)
      protect_input(one->file, asked.files[i]);
  load_trace(recorded);
  if (asked.from > recorded->end - recorded->start)
    errx(EXIT_USAGE, "--from is past the end of the run, which took %s",
         format_duration(recorded->end - recorded->start).text);

  findings found = examine(recorded);
  bool has_screen = true;
  for (int kind = SVG; kind <= JSON; kind++)
    if (asked.files[kind - SVG]) {
      write_output(&asked, &found, kind);
      has_screen &= !is_standard_output(asked.files[kind - SVG]);
    }
  if (has_screen)
    print_summary(&found);
  close_output(stdout, "the summary");
  free_findings(&found);
  free_trace(recorded);
  return EXIT_SUCCESS;
}
