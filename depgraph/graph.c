/* Nodes, edges and the host/device filter. */
#include "private.h"

void depgraph_init(depgraph *graph) {
  *graph = (depgraph){.outside_epoch = 1};
  TAILQ_INIT(&graph->nodes);
}

void depgraph_destroy(depgraph *graph) {
  while (graph->spare_cells)
    free(cell_take(graph));
  free(graph->buckets);
}

void depgraph_add(depgraph *graph, depgraph_node *node, depgraph_device device) {
  node->device = device;
  node->sequence = ++graph->last_sequence;
  node->token = (token){0};
  node->waits.count = 0;
  node->watched = node->needs_turn = false;
  node->blockers = 1;
  node->last_successor = 0;
  node->edges = NULL;
  node->accesses = NULL;
  TAILQ_INSERT_TAIL(&graph->nodes, node, in_graph);
}

static bool is_device_edge(const depgraph_node *from, const depgraph_node *to) {
  return from->device.number >= 0 && to->device.number >= 0 &&
         from->device.family == to->device.family;
}

static void append_edge(depgraph_node *from, depgraph_edge *edge) {
  edge->next = NULL;
  *(from->edges ? &from->last_edge->next : &from->edges) = edge;
  from->last_edge = edge;
}

void depgraph_connect(depgraph *graph, depgraph_node *from, depgraph_node *to,
                      depgraph_effects *effects) {
  if (from == to || from->last_successor == to->sequence)
    return;
  from->last_successor = to->sequence;
  if (__builtin_expect(graph->report_edge != NULL, 0)) {
    graph->report_edge(from, to, is_device_edge(from, to));
    return;
  }
  if (is_device_edge(from, to)) {
    graph->device_edges++;
    if (from->token.stream) {
      tokens_add(&to->waits, from->token);
      return;
    }
  } else {
    graph->host_edges++;
    from->watched = true;
    tokens_add(&effects->watch, from->token);
  }
  depgraph_edge *edge = &cell_take(graph)->edge;
  edge->successor = to;
  append_edge(from, edge);
  to->blockers++;
}

void depgraph_follow_range(depgraph *graph, depgraph_node *node, uint64_t first, uint64_t last,
                           depgraph_effects *effects) {
  depgraph_node *earlier;
  TAILQ_FOREACH_REVERSE (earlier, &graph->nodes, depgraph_nodes, in_graph) {
    if (earlier->sequence < first)
      break;
    /* The end of a chain stands for all of it, and only the end needs watching. */
    const depgraph_node *successor = earlier->edges ? earlier->edges->successor : NULL;
    bool implied = successor && successor->sequence >= first && successor->sequence <= last;
    if (earlier->sequence <= last && !implied)
      depgraph_connect(graph, earlier, node, effects);
  }
}

uint64_t depgraph_remaining(depgraph *graph, const depgraph_node *node,
                            uint64_t (*cost)(const depgraph_node *)) {
  if (node->sequence <= graph->last_ranked)
    return node->remaining;
  depgraph_node *each;
  TAILQ_FOREACH_REVERSE (each, &graph->nodes, depgraph_nodes, in_graph) {
    if (each->sequence <= graph->last_ranked)
      break;
    uint64_t longest = 0;
    /* A turn in a mutexinoutset group can lead to an older node. */
    for (const depgraph_edge *edge = each->edges; edge; edge = edge->next)
      if (edge->successor->sequence > each->sequence && edge->successor->remaining > longest)
        longest = edge->successor->remaining;
    each->remaining = cost(each) + longest;
  }
  graph->last_ranked = graph->last_sequence;
  return node->remaining;
}

unsigned depgraph_edges_between(const depgraph_node *from, const depgraph_node *to) {
  unsigned count = 0;
  for (const depgraph_edge *edge = from->edges; edge; edge = edge->next)
    count += edge->successor == to;
  return count;
}

bool depgraph_precedes_next(const depgraph_node *node) {
  const depgraph_node *next = TAILQ_NEXT(node, in_graph);
  while (next && next->device.number < 0)
    next = TAILQ_NEXT(next, in_graph);
  return depgraph_edges_between(node, next) > 0;
}

void depgraph_release(depgraph *graph, depgraph_node *node, depgraph_effects *effects) {
  if (--node->blockers == 0 && node->needs_turn)
    depgraph_take_turn(graph, node, effects);
  if (node->blockers == 0)
    STAILQ_INSERT_TAIL(&effects->ready, node, in_queue);
}

/* Releasing a successor may add an edge to this node, hence the detached list. */
static void satisfy_edges(depgraph *graph, depgraph_node *node, bool completed,
                          depgraph_effects *effects) {
  depgraph_edge *edge = node->edges;
  node->edges = NULL;
  while (edge) {
    depgraph_edge *next = edge->next;
    depgraph_node *successor = edge->successor;
    if (completed || is_device_edge(node, successor)) {
      cell_return(graph, edge);
      if (!completed)
        tokens_add(&successor->waits, node->token);
      depgraph_release(graph, successor, effects);
    } else {
      append_edge(node, edge);
    }
    edge = next;
  }
}

void depgraph_issued(depgraph *graph, depgraph_node *node, token issued,
                     depgraph_effects *effects) {
  node->token = issued;
  if (node->watched)
    tokens_add(&effects->watch, issued);
  satisfy_edges(graph, node, false, effects);
}

void depgraph_completed(depgraph *graph, depgraph_node *node, depgraph_effects *effects) {
  depgraph_leave_groups(graph, node);
  TAILQ_REMOVE(&graph->nodes, node, in_graph);
  satisfy_edges(graph, node, true, effects);
}
