/* Repeats a graph's work on more devices. The same threads create all of it, so each construct
 * becomes a loop over the copies, and each wait covers them all. */
#include "replay/replay.h"

#include <err.h>

/* Bounds the memory that a small trace and a large count can ask for. */
enum { MOST_SCALED = 50000000 };

static bool is_wait(const sluice_replay_operation *op) {
  return op->kind == SLUICE_REPLAY_WAIT || op->kind == SLUICE_REPLAY_WAIT_ALL;
}

/* Numbers those that are used from 0, and counts them. */
static unsigned number_devices(const sluice_replay_graph *graph, uint8_t places[MOST_DEVICES]) {
  bool used[MOST_DEVICES] = {0};
  for (size_t i = 0; i < graph->operation_count; i++) {
    const sluice_replay_operation *op = &graph->operations[i];
    used[op->device] |= !is_wait(op) && op->kind != SLUICE_REPLAY_HOST_TASK;
  }
  unsigned count = 0;
  for (int device = 0; device < MOST_DEVICES; device++)
    places[device] = used[device] ? count++ : 0;
  return count;
}

void scale_graph(sluice_replay_graph *graph, unsigned devices) {
  uint8_t places[MOST_DEVICES];
  unsigned recorded = number_devices(graph, places);
  if (!recorded)
    errx(EXIT_FAILURE, "--devices has nothing to repeat: the trace uses no device");
  if (devices % recorded)
    errx(EXIT_FAILURE, "--devices must be a multiple of the %u that the trace uses", recorded);
  size_t copies = devices / recorded;
  if (copies > 1 && (graph->operation_count + graph->edge_count) * copies > MOST_SCALED)
    errx(EXIT_FAILURE,
         "%u devices would make more than %d operations and edges; take a part of the trace with "
         "--operations FIRST-LAST",
         devices, MOST_SCALED);

  sluice_replay_operation *operations =
      heap_zeroed(graph->operation_count * copies * sizeof *operations);
  uint32_t *first_copy = heap_zeroed(graph->operation_count * sizeof *first_copy), count = 0;
  for (size_t i = 0; i < graph->operation_count; i++) {
    const sluice_replay_operation *op = &graph->operations[i];
    first_copy[i] = count;
    for (size_t copy = 0; copy < (is_wait(op) ? 1 : copies); copy++) {
      operations[count] = *op;
      operations[count++].device = copy * recorded + places[op->device];
    }
  }
  sluice_replay_edge *edges = heap_zeroed((graph->edge_count * copies + 1) * sizeof *edges);
  size_t edge_count = 0;
  for (const sluice_replay_edge *e = graph->edges; e < graph->edges + graph->edge_count; e++) {
    bool from_copies = !is_wait(&graph->operations[e->from]);
    bool to_copies = !is_wait(&graph->operations[e->to]);
    for (size_t copy = 0; copy < (from_copies || to_copies ? copies : 1); copy++)
      edges[edge_count++] = (sluice_replay_edge){first_copy[e->from] + (from_copies ? copy : 0),
                                                 first_copy[e->to] + (to_copies ? copy : 0)};
  }
  free(first_copy);
  free_graph(graph);
  *graph = (sluice_replay_graph){operations, count, edges, edge_count};
}
