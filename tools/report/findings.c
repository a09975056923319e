/* How busy the devices were, and who waited where. */
#include "report/report.h"

#include <math.h>

/* The length of the union of intervals that arrive in order of their start. */
typedef struct {
  double length, reached;
} coverage;

static void cover(coverage *so_far, const span *s) {
  so_far->length += fmax(0, s->end - fmax(s->start, so_far->reached));
  so_far->reached = fmax(so_far->reached, s->end);
}

typedef struct {
  uint64_t group;
  uint32_t part;
  double start;
  const span *s;
} member;

typedef VECTOR(member) member_list;

static int compare_members(const void *left, const void *right) {
  const member *a = left, *b = right;
  if (a->group != b->group)
    return ORDER(a->group, b->group);
  return a->part != b->part ? ORDER(a->part, b->part) : ORDER(a->start, b->start);
}

static const member *end_of_group(const member_list *sorted, const member *first) {
  const member *end = first;
  while (end < VECTOR_END(sorted) && end->group == first->group)
    end++;
  return end;
}

static device_use measure_device(const member *first, const member *end) {
  device_use use = {0};
  coverage busy = {0}, kernels = {0}, copies = {0};
  for (const member *m = first; m < end; m++) {
    cover(&busy, m->s);
    cover(is_copy(m->s) ? &copies : &kernels, m->s);
    ++*(is_copy(m->s) ? &use.copy_count : &use.kernel_count);
    use.bytes += (double)m->s->bytes;
  }
  use.busy = busy.length;
  use.kernels = kernels.length;
  use.copies = copies.length;
  use.hidden = kernels.length + copies.length - busy.length;
  return use;
}

static void measure_devices(findings *found) {
  const trace *recorded = found->recorded;
  member_list work = {0};
  VECTOR_FOREACH (s, &recorded->spans) {
    const track *where = recorded->tracks.items[s->track];
    if (on_device(s))
      *VECTOR_PUSH(&work) =
          (member){(uint64_t)where->part << 32 | where->process, where->part, s->start, s};
  }
  VECTOR_SORT(&work, compare_members);
  for (const member *first = work.items, *end; first != VECTOR_END(&work); first = end) {
    end = end_of_group(&work, first);
    device_use use = measure_device(first, end);
    use.device = recorded->tracks.items[first->s->track]->owner;
    *VECTOR_PUSH(&found->devices) = use;
  }
  free(work.items);
}

int compare_costs(const void *left, const void *right) {
  const cost *a = left, *b = right;
  if (a->time != b->time)
    return ORDER(b->time, a->time);
  return a->place != b->place ? ORDER(a->place->index, b->place->index)
                              : ORDER(a->reason, b->reason);
}

/* Waits at one line that overlap count once, or a thousand queued operations would make a short
 * delay look longer than the run. */
static void measure_waits(findings *found) {
  const trace *recorded = found->recorded;
  member_list waits = {0};
  VECTOR_FOREACH (s, &recorded->spans)
    if (s->activity == WAIT && s->end > s->start)
      *VECTOR_PUSH(&waits) = (member){(uint64_t)s->site * REASONS + s->reason,
                                      recorded->tracks.items[s->track]->part, s->start, s};
  VECTOR_SORT(&waits, compare_members);
  for (const member *first = waits.items, *end; first != VECTOR_END(&waits); first = end) {
    end = end_of_group(&waits, first);
    coverage waited = {0};
    for (const member *m = first; m < end; m++) {
      if (m > first && m->part != m[-1].part)
        waited.reached = 0;
      cover(&waited, m->s);
    }
    *VECTOR_PUSH(&found->waits) =
        (cost){recorded->sites.items[first->s->site], first->s->reason, end - first,
               waited.length / (double)recorded->parts.count};
  }
  VECTOR_SORT(&found->waits, compare_costs);
  free(waits.items);
}

static void measure_ranks(findings *found) {
  const trace *recorded = found->recorded;
  VECTOR_FOREACH (one, &recorded->parts)
    *VECTOR_PUSH(&found->ranks) = (rank_use){.source = one, .start = INFINITY};
  VECTOR_FOREACH (op, &recorded->operations) {
    rank_use *rank = &found->ranks.items[recorded->tracks.items[op->origin->track]->part];
    rank->operation_count++;
    for (const span *s = op->spans; s < op->spans + op->span_count; s++) {
      rank->start = fmin(rank->start, s->start - recorded->start);
      rank->end = fmax(rank->end, s->end - recorded->start);
    }
  }
  VECTOR_FOREACH (rank, &found->ranks)
    rank->start = fmin(rank->start, rank->end);
  VECTOR_FOREACH (use, &found->devices) {
    rank_use *rank = &found->ranks.items[use->device->part];
    rank->device_count++;
    rank->busy += use->busy;
    rank->copies += use->copies;
    rank->hidden += use->hidden;
  }
}

findings examine(const trace *recorded) {
  findings found = {.recorded = recorded, .path = find_critical_path(recorded)};
  found.launches = measure_launches(recorded);
  measure_devices(&found);
  measure_waits(&found);
  if (is_merged(recorded))
    measure_ranks(&found);
  VECTOR_FOREACH (e, &recorded->edges)
    ++*(e->on_host ? &found.host_edges : &found.device_edges);
  return found;
}

void free_findings(findings *found) {
  free(found->devices.items);
  free(found->ranks.items);
  free(found->waits.items);
  free(found->path.sites.items);
  free(found->path.includes);
}
