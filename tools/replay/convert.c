/* Separates what a trace says about the program from what it says about the machine. */
#include "replay/replay.h"

#include <err.h>
#include <math.h>

/* For what a trace does not show. */
static const sluice_replay_machine usual_machine = {.streams = 4,
                                                    .copy_engines = 2,
                                                    .bytes_per_ns = 25,
                                                    .launch_ns = 2000,
                                                    .event_ns = 1000,
                                                    .wake_ns = 5000};

sluice_replay_machine estimate_machine(const trace *recorded) {
  sluice_replay_machine machine = usual_machine;
  if (recorded->streams)
    machine.streams = recorded->streams < MOST_STREAMS ? recorded->streams : MOST_STREAMS;

  double bytes = 0, copy_ns = 0;
  VECTOR_FOREACH (s, &recorded->spans)
    if (s->activity == COPY_IN || s->activity == COPY_OUT) {
      bytes += (double)s->bytes;
      copy_ns += s->end - s->start;
    }
  if (bytes > 0 && copy_ns > 0)
    machine.bytes_per_ns = bytes / copy_ns;

  launch_costs launches = measure_launches(recorded);
  if (launches.count)
    machine.launch_ns = (uint64_t)launches.host_time;
  return machine;
}

static sluice_replay_kind kind_of(const operation *op) {
  if (is_own_wait(op->origin))
    return waits_for_all(op->origin) ? SLUICE_REPLAY_WAIT_ALL : SLUICE_REPLAY_WAIT;
  for (uint32_t i = 0; i < op->span_count; i++)
    if (op->spans[i].activity == HOST_TASK)
      return SLUICE_REPLAY_HOST_TASK;
  return op->origin->blocking ? SLUICE_REPLAY_BLOCKING : SLUICE_REPLAY_DEFERRED;
}

static sluice_replay_operation convert_work(const operation *op) {
  sluice_replay_operation converted = {
      .kind = kind_of(op), .device = op->origin->device, .site = op->origin->site};
  for (const span *s = op->spans; s < op->spans + op->span_count; s++)
    if (s->activity == COPY_IN)
      converted.bytes_in += s->bytes;
    else if (s->activity == COPY_OUT)
      converted.bytes_out += s->bytes;
    else if (s->activity <= HOST_TASK)
      converted.run_ns += (uint64_t)(s->end - s->start);
  return converted;
}

typedef struct {
  uint32_t number; /* from 1; 0 until it has created something */
  double reached;
} thread_state;

sluice_replay_graph convert_trace(const trace *recorded) {
  size_t count = recorded->operations.count, edge_count = recorded->edges.count;
  sluice_replay_operation *operations = heap_zeroed((count + 1) * sizeof *operations);
  thread_state *threads = heap_zeroed((recorded->tracks.count + 1) * sizeof *threads);
  uint32_t thread_count = 0;
  for (size_t i = 0; i < count; i++) {
    const operation *op = &recorded->operations.items[i];
    operations[i] = convert_work(op);
    if (op->origin->activity != CREATE && !is_own_wait(op->origin))
      continue;
    thread_state *thread = &threads[op->origin->track];
    if (!thread->number)
      *thread = (thread_state){++thread_count, recorded->start};
    if (thread_count > UINT16_MAX)
      errx(EXIT_FAILURE, "%s has more than %d threads", recorded->name, UINT16_MAX);
    operations[i].thread = thread->number - 1;
    operations[i].think_ns = (uint64_t)fmax(0, op->origin->start - thread->reached);
    thread->reached = fmax(thread->reached, op->origin->end);
  }
  free(threads);

  sluice_replay_edge *edges = heap_zeroed((edge_count + 1) * sizeof *edges);
  for (size_t i = 0; i < edge_count; i++)
    edges[i] = (sluice_replay_edge){recorded->edges.items[i].from, recorded->edges.items[i].to};
  return (sluice_replay_graph){operations, count, edges, edge_count};
}

void free_graph(sluice_replay_graph *graph) {
  free((void *)graph->operations);
  free((void *)graph->edges);
  *graph = (sluice_replay_graph){0};
}
