/* Checks what the caller hands over, and indexes it. */
#include "base/report.h"
#include "base/settings.h"
#include "policy/select.h"
#include "replay/replay.h"
#include "support/heap.h"

#include <pthread.h>
#include <sys/param.h>

/* About 30 years. No sum of times can overflow below it. */
#define LONGEST_NS 1e18

static sluice_status check_machine(const sluice_replay_machine *machine) {
  if (machine->streams < 1 || machine->streams > MOST_STREAMS)
    return fail(SLUICE_INVALID, "a machine has 1 to %d streams, not %u", MOST_STREAMS,
                machine->streams);
  if (machine->copy_engines < 1 || machine->copy_engines > MOST_STREAMS)
    return fail(SLUICE_INVALID, "a machine has 1 to %d copy engines, not %u", MOST_STREAMS,
                machine->copy_engines);
  if (!(machine->bytes_per_ns > 0))
    return fail(SLUICE_INVALID, "a machine's bandwidth must be above 0");
  return SLUICE_OK;
}

static sluice_status check_graph(const sluice_replay_graph *graph, const sluice_policy *policy,
                                 recording *recorded) {
  const sluice_replay_machine *machine = &recorded->machine;
  if (graph->operation_count >= UINT32_MAX || graph->edge_count >= UINT32_MAX)
    return fail(SLUICE_INVALID, "the graph has more than %u operations or edges", UINT32_MAX - 1);
  double costs = 3 * ((double)machine->launch_ns + (double)machine->event_ns) +
                 (double)machine->wake_ns + (double)policy->gather_ns;
  double total = 0;
  for (size_t i = 0; i < graph->operation_count; i++) {
    const sluice_replay_operation *op = &graph->operations[i];
    if (op->kind > SLUICE_REPLAY_WAIT_ALL)
      return fail(SLUICE_INVALID, "operation %zu is of an unknown kind, %u", i, op->kind);
    recorded->threads = MAX(recorded->threads, op->thread + 1U);
    if (is_on_device(op))
      recorded->devices = MAX(recorded->devices, op->device + 1U);
    total += costs + (double)op->think_ns + (double)op->run_ns +
             ((double)op->bytes_in + (double)op->bytes_out) / machine->bytes_per_ns;
  }
  if (total > LONGEST_NS)
    return fail(SLUICE_INVALID, "the graph would take more than 30 years on that machine");
  for (size_t i = 0; i < graph->edge_count; i++)
    if (graph->edges[i].from >= graph->edges[i].to || graph->edges[i].to >= graph->operation_count)
      return fail(SLUICE_INVALID, "an edge from %u to %u does not lead to a later operation",
                  graph->edges[i].from, graph->edges[i].to);
  return SLUICE_OK;
}

/* A counting sort of the edges by successor. */
static void index_edges(const sluice_replay_graph *graph, recording *recorded) {
  uint32_t *first = heap_zeroed(sizeof *first * (graph->operation_count + 1));
  recorded->predecessors = heap_zeroed(sizeof *first * (graph->edge_count + 1));
  recorded->first_predecessor = first;
  for (size_t i = 0; i < graph->edge_count; i++)
    first[graph->edges[i].to]++;
  for (size_t i = 0; i < graph->operation_count; i++)
    first[i + 1] += first[i];
  for (size_t i = graph->edge_count; i--;)
    recorded->predecessors[--first[graph->edges[i].to]] = graph->edges[i].from;
}

/* For the seed. */
static void read_settings(void) {
  if (settings_read())
    report("%s; using the default", failure_cause());
}

static sluice_status replay(const sluice_replay_graph *graph, const sluice_replay_machine *machine,
                            const char *policy_name, sluice_replay_result *result) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  sluice_policy policy;
  recording recorded = {
      .operations = graph->operations, .count = graph->operation_count, .machine = *machine};
  SLUICE_TRY(policy_select(policy_name, &policy));
  SLUICE_TRY(check_machine(machine));
  SLUICE_TRY(check_graph(graph, &policy, &recorded));
  *result = (sluice_replay_result){0};
  if (!recorded.count)
    return SLUICE_OK;
  index_edges(graph, &recorded);
  replay_bounds(&recorded, result);
  replay_run(&recorded, &policy, result);
  free(recorded.predecessors);
  free(recorded.first_predecessor);
  return SLUICE_OK;
}

__attribute__((visibility("default"))) const char *
sluice_replay(uint32_t abi, const sluice_replay_graph *graph, const sluice_replay_machine *machine,
              const char *policy, sluice_replay_result *result) {
  sluice_status status =
      abi == SLUICE_REPLAY_ABI
          ? replay(graph, machine, policy, result)
          : fail(SLUICE_UNSUPPORTED, "the caller has replay interface %u, and this library has %d",
                 abi, SLUICE_REPLAY_ABI);
  return status ? failure_cause() : NULL;
}
