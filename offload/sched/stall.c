#include "sched/stall.h"

#include "base/lock.h"
#include "device/numbers.h"
#include "sched/flight.h"

#include <inttypes.h>

enum { MOST_NODES = 24, MOST_CAUSES = 6 };

size_t stall_count(struct scope *scope) {
  size_t count = 0;
  lock(&scope->lock);
  depgraph_node *vertex;
  TAILQ_FOREACH (vertex, &scope->graph.nodes, in_graph)
    count += node_of(vertex)->operation.device && !vertex_is_finished(vertex);
  unlock(&scope->lock);
  return count;
}

struct causes {
  unsigned scope_number, count;
  phrase list;
};

static void add_cause(struct causes *causes, phrase cause) {
  if (++causes->count <= MOST_CAUSES + 1)
    causes->list = phrase_of("%s%s %s", causes->list.text, causes->count > 1 ? "," : "; waits for",
                             causes->count > MOST_CAUSES ? "and more" : cause.text);
}

static phrase label_of(const depgraph_node *vertex, unsigned scope_number) {
  return phrase_of("[%u.%" PRIu64 "]", scope_number, vertex->sequence);
}

static phrase describe_token(token described) {
  return phrase_of("position %" PRIu64 " of stream %u on device %d", described.position,
                   described.stream->number, described.stream->device->descriptor.number);
}

static void add_token(struct causes *causes, const struct scope *scope, token awaited) {
  const depgraph_node *owner;
  TAILQ_FOREACH (owner, &scope->graph.nodes, in_graph)
    if (owner->token.stream == awaited.stream && owner->token.position == awaited.position)
      break;
  if (!token_done(awaited))
    add_cause(causes, owner ? label_of(owner, causes->scope_number) : describe_token(awaited));
}

/* Returns how many. */
static unsigned add_predecessors(struct causes *causes, const struct node *node) {
  unsigned edges = 0;
  const depgraph_node *other;
  TAILQ_FOREACH (other, &node->scope->graph.nodes, in_graph) {
    unsigned more = depgraph_edges_between(other, &node->vertex);
    if (more)
      add_cause(causes, label_of(other, causes->scope_number));
    edges += more;
  }
  return edges;
}

/* Null unless it has been put off until that token. */
static token delaying_token(const struct node *node) {
  token found = {0};
  for (int number = 0; number < devices_count() && !found.stream; number++)
    for (struct stream *stream = device_streams(numbered_devices[number]); stream && !found.stream;
         stream = stream->next)
      found = flight_find(stream, node);
  return found;
}

static void describe_node(const struct node *node, unsigned scope_number, const char *host_task) {
  const depgraph_node *vertex = &node->vertex;
  const struct device *device = node->operation.device;
  struct causes causes = {.scope_number = scope_number};
  unsigned edges = add_predecessors(&causes, node), blockers = depgraph_blockers(vertex);
  if (blockers > edges)
    add_cause(&causes, phrase_of("%s", host_task && device ? host_task : "a host task"));
  TOKENS_FOREACH (wait, &vertex->waits)
    add_token(&causes, node->scope, *wait);
  phrase label = label_of(vertex, scope_number);
  if (!device) {
    report("  %s %s%s", label.text, host_task ? host_task : "a wait on the host", causes.list.text);
    return;
  }
  phrase state = phrase_of("is not issued yet to device %d", device->descriptor.number);
  token delay = vertex->token.stream || blockers ? (token){0} : delaying_token(node);
  if (vertex->token.stream)
    state = phrase_of("is at %s", describe_token(vertex->token).text);
  else if (delay.stream)
    state = phrase_of("%s, and needs the host data or the memory of %s", state.text,
                      describe_token(delay).text);
  else if (!blockers)
    state =
        phrase_of("is ready for device %d: it is being issued, or waits for memory or the policy",
                  device->descriptor.number);
  report("  %s %s %s%s", label.text, describe_construct(&node->operation.construct).text,
         state.text, causes.list.text);
}

void stall_describe(struct scope *scope, unsigned number, host_task_namer *host_task_of) {
  size_t count = 0;
  lock(&scope->lock);
  depgraph_node *vertex;
  TAILQ_FOREACH (vertex, &scope->graph.nodes, in_graph)
    if (!vertex_is_finished(vertex) && ++count <= MOST_NODES)
      describe_node(node_of(vertex), number, host_task_of(node_of(vertex)));
  unlock(&scope->lock);
  if (count > MOST_NODES)
    report("  and %zu later siblings", count - MOST_NODES);
}

void stall_describe_streams(void) {
  for (int number = 0; number < devices_count(); number++) {
    for (struct stream *stream = device_streams(numbered_devices[number]); stream;
         stream = stream->next) {
      uint64_t completed = stream->native->completed, submitted = stream->native->submitted;
      if (completed < submitted)
        report("  stream %u on device %d has completed %" PRIu64 " of %" PRIu64 " positions",
               stream->number, number, completed, submitted);
    }
  }
}
