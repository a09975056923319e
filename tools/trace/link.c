/* Gathers events, which come in any order, into operations and the edges between them. */
#include "trace/trace.h"

#include <math.h>

static int compare_spans(const void *left, const void *right) {
  const span *a = left, *b = right;
  if (a->operation != b->operation)
    return ORDER(a->operation, b->operation);
  return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->activity, b->activity);
}

static int compare_edges(const void *left, const void *right) {
  const edge *a = left, *b = right;
  return a->to != b->to ? ORDER(a->to, b->to) : ORDER(a->from, b->from);
}

static void gather_operations(trace *recorded) {
  operation *op = NULL;
  recorded->start = INFINITY;
  VECTOR_FOREACH (s, &recorded->spans) {
    if (!s->operation)
      continue;
    if (!op || op->number != s->operation) {
      op = VECTOR_PUSH(&recorded->operations);
      *op = (operation){.number = s->operation, .spans = s, .origin = s};
    }
    op->span_count++;
    if (s->activity == CREATE || (is_own_wait(s) && op->origin->activity != CREATE))
      op->origin = s;
    if (s->activity <= HOST_TASK)
      op->work += s->end - s->start;
    recorded->start = fmin(recorded->start, s->start);
    recorded->end = fmax(recorded->end, s->end);
  }
  recorded->start = fmin(recorded->start, recorded->end);
}

/* A wait that belongs to no operation counts as far as it lies among those that were asked for. */
static void clip_loose_waits(trace *recorded) {
  VECTOR_FOREACH (s, &recorded->spans) {
    if (s->operation)
      break;
    s->start = fmin(fmax(s->start, recorded->start), recorded->end);
    s->end = fmin(fmax(s->end, recorded->start), recorded->end);
  }
}

/* The wait of an operation is charged to the operation's construct. */
static void place_waits(trace *recorded) {
  VECTOR_FOREACH (op, &recorded->operations)
    for (span *s = (span *)op->spans; s < op->spans + op->span_count; s++)
      if (s->activity == WAIT)
        s->site = op->origin->site;
}

static int compare_number(const void *number, const void *op) {
  return ORDER(*(const uint64_t *)number, ((const operation *)op)->number);
}

static operation *find_operation(const trace *recorded, uint64_t number) {
  operation *all = recorded->operations.items;
  size_t count = recorded->operations.count;
  if (!count)
    return NULL;
  uint64_t usual = number - all[0].number;
  if (usual < count && all[usual].number == number)
    return &all[usual];
  return bsearch(&number, all, count, sizeof *all, compare_number);
}

/* In a truncated trace an end of an edge may be missing. */
static void attach_edges(trace *recorded) {
  operation *all = recorded->operations.items;
  size_t kept = 0;
  VECTOR_FOREACH (e, &recorded->edges) {
    operation *from = find_operation(recorded, e->from), *to = find_operation(recorded, e->to);
    if (!from || !to)
      continue;
    if (!to->edge_count++)
      to->first_edge = kept;
    recorded->edges.items[kept++] = (edge){from - all, to - all, e->on_host};
  }
  recorded->edges.count = kept;
}

void link_trace(trace *recorded) {
  VECTOR_SORT(&recorded->spans, compare_spans);
  VECTOR_SORT(&recorded->edges, compare_edges);
  gather_operations(recorded);
  clip_loose_waits(recorded);
  place_waits(recorded);
  attach_edges(recorded);
  /* Every thread or stream has its host or device. */
  for (size_t i = 0; i < recorded->tracks.count; i++) {
    track *where = recorded->tracks.items[i];
    where->owner = find_track(recorded, where->part, where->process, NO_THREAD);
  }
}
