/* The options and the output of `sluice replay`. */
#include "commands.h"
#include "options.h"
#include "output/file.h"
#include "replay/replay.h"
#include "runtime.h"

#include <err.h>

enum { RESULTS_VERSION = 1 };
enum { STREAMS = 256, COPY_ENGINES, BANDWIDTH, LAUNCH, EVENT, WAKE, JSON, DEVICES, SHARED_LINK };

static const struct argp_option options[] = {
    {"policy", 'p', "LIST", 0, "Policies, by name or path (default: all built in)", 0},
    {"json", JSON, "FILE", 0, "Write the results, for scripts; - for standard output", 0},
    {.doc = "The machine:"},
    {"devices", DEVICES, "N", 0, "Repeat the recorded work on this many, up to 256", 0},
    {"shared-link", SHARED_LINK, NULL, 0, "All devices share one set of copy engines", 0},
    {"streams", STREAMS, "N", 0, "Kernels that can run at once (default: as recorded)", 0},
    {"copy-engines", COPY_ENGINES, "N", 0, "Copies that can run at once (default 2)", 0},
    {"bandwidth", BANDWIDTH, "GB/s", 0, "Of one copy engine (default: as recorded)", 0},
    {"launch", LAUNCH, "TIME", 0, "To queue a kernel or a copy (default: as recorded)", 0},
    {"event", EVENT, "TIME", 0, "Delay of an edge between streams (default 1us)", 0},
    {"wake", WAKE, "TIME", 0, "Until the host sees a completion (default 5us)", 0},
    {0},
};

typedef struct {
  trace recorded;
  policy_list policies;
  const char *json_file;
  double given[JSON - STREAMS]; /* by option; negative if it was not */
  unsigned devices;             /* 0: as recorded */
  bool shared_link;
} request;

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  request *asked = state->input;
  if (key == ARGP_KEY_INIT) {
    state->child_inputs[0] = &asked->recorded;
    for (size_t i = 0; i < COUNT_OF(asked->given); i++)
      asked->given[i] = -1;
  } else if (key == 'p') {
    parse_policies(state, argument, &asked->policies);
  } else if (key == JSON) {
    asked->json_file = argument;
  } else if (key == DEVICES) {
    asked->devices = parse_number(state, argument, MOST_DEVICES);
  } else if (key == SHARED_LINK) {
    asked->shared_link = true;
  } else if (key >= STREAMS && key <= WAKE) {
    asked->given[key - STREAMS] = key < BANDWIDTH    ? parse_number(state, argument, MOST_STREAMS)
                                  : key == BANDWIDTH ? parse_bandwidth(state, argument)
                                                     : parse_duration(state, argument);
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &trace_parser}, {0}},
    .doc = "Simulate a recorded run under each policy, on a machine that you describe.\v"
           "Examples:\n"
           "  sluice replay run.json\n"
           "  sluice replay run.json --streams 16 --bandwidth 50GB/s --launch 3us\n"
           "  sluice replay run.json --devices 64 --shared-link --bandwidth 25GB/s\n"
           "  sluice replay run.json --policy chain,./my-policy.so --json -",
};

static double given_or(const request *asked, int key, double estimate) {
  return asked->given[key - STREAMS] < 0 ? estimate : asked->given[key - STREAMS];
}

static sluice_replay_machine describe_machine(const request *asked) {
  sluice_replay_machine seen = estimate_machine(&asked->recorded);
  return (sluice_replay_machine){
      .streams = (uint32_t)given_or(asked, STREAMS, seen.streams),
      .copy_engines = (uint32_t)given_or(asked, COPY_ENGINES, seen.copy_engines),
      .bytes_per_ns = given_or(asked, BANDWIDTH, seen.bytes_per_ns),
      .launch_ns = (uint64_t)given_or(asked, LAUNCH, (double)seen.launch_ns),
      .event_ns = (uint64_t)given_or(asked, EVENT, (double)seen.event_ns),
      .wake_ns = (uint64_t)given_or(asked, WAKE, (double)seen.wake_ns),
      .shared_link = asked->shared_link,
  };
}

static void print_results(const request *asked, const sluice_replay_machine *machine,
                          const sluice_replay_result *results) {
  const trace *recorded = &asked->recorded;
  printf("Simulation, not measurement: %zu operations of %s\n", recorded->operations.count,
         printable(recorded->command, 60).text);
  if (asked->devices)
    printf("--devices %u ", asked->devices);
  if (machine->shared_link)
    printf("--shared-link ");
  printf("--streams %u --copy-engines %u --bandwidth %.3gGB/s --launch %gus --event %gus "
         "--wake %gus\n\n",
         machine->streams, machine->copy_engines, machine->bytes_per_ns,
         1e-3 * (double)machine->launch_ns, 1e-3 * (double)machine->event_ns,
         1e-3 * (double)machine->wake_ns);
  printf("%-20s %9s %12s %7s %13s %11s\n", "policy", "makespan", "lower bound", "ratio",
         "stream waits", "host edges");
  for (int i = 0; i < asked->policies.count; i++) {
    double makespan = (double)results[i].makespan_ns, bound = (double)results[i].lower_bound_ns;
    printf("%-20s %9s %12s %6.2fx %13ju %11ju\n", printable(asked->policies.names[i], 20).text,
           format_duration(makespan).text, format_duration(bound).text,
           bound > 0 ? makespan / bound : 1, (uintmax_t)results[i].events,
           (uintmax_t)results[i].host_edges);
  }
  printf("\nThe bound is the larger of the critical path, %s, and the busiest resource, %s.\n",
         format_duration((double)results->critical_path_ns).text,
         format_duration((double)results->work_bound_ns).text);
  printf("The recorded run took %s under %s%s.\n",
         format_duration(recorded->end - recorded->start).text,
         printable(recorded->policy, 30).text, recorded->complete ? "" : " (truncated trace)");
}

static json_t *describe_results(const request *asked, const sluice_replay_machine *machine,
                                const sluice_replay_result *results) {
  const trace *recorded = &asked->recorded;
  json_t *list = json_array();
  for (const sluice_replay_result *r = results; r < results + asked->policies.count; r++)
    json_array_append_new(list, json_pack("{s:s, s:I, s:I, s:I, s:I}", "policy",
                                          printable(asked->policies.names[r - results], 96).text,
                                          "makespan_ns", (json_int_t)r->makespan_ns, "stream_waits",
                                          (json_int_t)r->events, "device_edges",
                                          (json_int_t)r->device_edges, "host_edges",
                                          (json_int_t)r->host_edges));
  json_t *described = json_pack("{s:i, s:i, s:f, s:I, s:I, s:I, s:b, s:o*}", "streams",
                                machine->streams, "copy_engines", machine->copy_engines, "gb_per_s",
                                machine->bytes_per_ns, "launch_ns", (json_int_t)machine->launch_ns,
                                "event_ns", (json_int_t)machine->event_ns, "wake_ns",
                                (json_int_t)machine->wake_ns, "shared_link", machine->shared_link,
                                "devices", asked->devices ? json_integer(asked->devices) : NULL);
  json_t *source =
      json_pack("{s:s, s:s, s:b, s:I, s:f}", "command", recorded->command, "policy",
                recorded->policy, "complete", recorded->complete, "operations",
                (json_int_t)recorded->operations.count, "run_ns", recorded->end - recorded->start);
  return json_pack("{s:i, s:b, s:o, s:o, s:I, s:I, s:I, s:o}", "version", RESULTS_VERSION,
                   "simulation", true, "recorded", source, "machine", described, "lower_bound_ns",
                   (json_int_t)results->lower_bound_ns, "critical_path_ns",
                   (json_int_t)results->critical_path_ns, "work_bound_ns",
                   (json_int_t)results->work_bound_ns, "policies", list);
}

int replay_command(int argc, char **argv) {
  request asked = {0};
  if (argp_parse(&parser, argc, argv, 0, NULL, &asked) != 0)
    return EXIT_USAGE;
  choose_parts(&asked.recorded);
  if (is_merged(&asked.recorded))
    errx(EXIT_FAILURE, "traces hold no messages between ranks, so replay one at a time, such as %s",
         asked.recorded.parts.items[0].file);
  protect_input(asked.recorded.parts.items[0].file, asked.json_file);
  __typeof__(sluice_replay) *replay = runtime_function("sluice_replay");
  if (!asked.policies.count)
    add_built_in_policies(&asked.policies);
  load_trace(&asked.recorded);

  sluice_replay_machine machine = describe_machine(&asked);
  sluice_replay_graph graph = convert_trace(&asked.recorded);
  if (asked.devices)
    scale_graph(&graph, asked.devices);
  sluice_replay_result results[MAX_POLICIES] = {0};
  for (int i = 0; i < asked.policies.count; i++) {
    const char *problem =
        replay(SLUICE_REPLAY_ABI, &graph, &machine, asked.policies.names[i], &results[i]);
    if (problem)
      errx(EXIT_FAILURE, "cannot replay %s: %s", asked.recorded.name, problem);
  }
  free_graph(&graph);

  if (asked.json_file)
    finish_json(describe_results(&asked, &machine, results), open_output(asked.json_file),
                asked.json_file);
  if (!is_standard_output(asked.json_file))
    print_results(&asked, &machine, results);
  close_output(stdout, "the results");
  free_trace(&asked.recorded);
  return EXIT_SUCCESS;
}
