/* Splits a plan into phases, gives each a stream and positions, and works out what it waits for. */
#include "sched/schedule.h"

#include "base/thread.h"
#include "policy/placer.h"
#include "sched/steering.h"

/* The default policy's two usual answers, without the cost of asking. Otherwise -1. */
static inline int obvious_lane(const struct device *device, enum stream_role role,
                               const token_set *predecessors) {
  int chained = predecessors->count ? lane_to_follow(device, role, predecessors) : -1;
  if (chained >= 0)
    return chained;
  unsigned home = device->lane_count > 1 ? thread_ordinal() % device->lane_count : 0;
  struct stream *lane = device->lanes[role][home];
  return !lane || token_done((token){lane, lane->reserved}) ? (int)home : -1;
}

static sluice_stream_kind kind_of_lane(enum stream_role role, int index) {
  if (role != ROLE_COMPUTE)
    return SLUICE_STREAM_COPY;
  return index == 0 && steering.policy.urgent_stream ? SLUICE_STREAM_URGENT : SLUICE_STREAM_COMPUTE;
}

static inline sluice_status take_lane(const schedule *scheduled, enum stream_role role,
                                      const token_set *predecessors, struct stream **stream) {
  struct device *device = scheduled->plan.operation->device;
  int index = steering.lanes ? -1 : obvious_lane(device, role, predecessors);
  if (index < 0)
    index = (int)steering_choose_lane(scheduled, role, predecessors);
  struct stream **lane = &device->lanes[role][index];
  if (!*lane)
    SLUICE_TRY(stream_create(device, kind_of_lane(role, index), lane));
  *stream = *lane;
  return SLUICE_OK;
}

/* A blocking operation queues behind nobody. There are as many such streams as have been needed. */
static sluice_status take_idle_stream(struct device *device, struct stream **stream) {
  size_t count = device->blocking_streams.count, own = thread_ordinal();
  for (size_t i = 0; i < count; i++) {
    *stream = device->blocking_streams.items[(own + i) % count];
    if (token_done((token){*stream, (*stream)->reserved}))
      return SLUICE_OK;
  }
  SLUICE_TRY(stream_create(device, SLUICE_STREAM_BLOCKING, stream));
  *VECTOR_PUSH(&device->blocking_streams) = *stream;
  return SLUICE_OK;
}

static bool any_unfinished(const token_set *tokens) {
  TOKENS_FOREACH (each, tokens)
    if (!token_done(*each))
      return true;
  return false;
}

/* An operation's token stands for everything it had to wait for, so one with nothing to copy or run
 * may still need an empty step. */
static void count_steps(schedule *scheduled, const token_set *predecessors) {
  const plan *planned = &scheduled->plan;
  enum construct_kind kind = planned->operation->construct.kind;
  struct phase *phases = scheduled->phases;
  phases[PHASE_IN].steps = planned->inbound.count - phases[PHASE_IN].merged;
  phases[PHASE_MAIN].steps =
      kind == CONSTRUCT_TARGET || kind == CONSTRUCT_INTEROP ? 1 : planned->across.count;
  phases[PHASE_OUT].steps = planned->outbound.count - phases[PHASE_OUT].merged;
  bool empty = !phases[PHASE_IN].steps && !phases[PHASE_MAIN].steps && !phases[PHASE_OUT].steps;
  if (empty && (planned->fills.count || planned->last_users.count || any_unfinished(predecessors)))
    phases[PHASE_OUT].steps = 1;
}

static bool reads_a_pending_copy(const operation *op) {
  for (uint32_t i = 0; i < op->maps.count; i++) {
    uintptr_t begin = (uintptr_t)op->maps.begins[i];
    if ((op->maps.types[i] & TGT_MAP_TO) &&
        writeback_overlapping(&op->device->writebacks, begin, begin + op->maps.sizes[i]))
      return true;
  }
  return false;
}

/* Where cores copy, a kernel's data is best left in one core's cache, and other kernels use the
 * other cores. That changes when it continues a chain and its copies in can overlap the previous
 * kernel. */
static bool stays_on_one_core(const operation *op, const token_set *predecessors) {
  return op->device->info.copies_use_cores &&
         (op->construct.kind != CONSTRUCT_TARGET || !any_unfinished(predecessors) ||
          chained_lane(op->device, ROLE_COMPUTE, predecessors) < 0 || reads_a_pending_copy(op));
}

/* It can then take over the buffers of the kernel before it, which are still in that cache. */
struct stream *choose_stream_early(const schedule *scheduled, const token_set *predecessors) {
  const operation *op = scheduled->plan.operation;
  struct stream *stream = NULL;
  if (op->deferred && op->construct.kind == CONSTRUCT_TARGET && !steering.lanes &&
      stays_on_one_core(op, predecessors) &&
      take_lane(scheduled, ROLE_COMPUTE, predecessors, &stream))
    return NULL; /* choose_streams will meet the failure again */
  return stream;
}

sluice_status choose_streams(schedule *scheduled, const token_set *predecessors) {
  const plan *planned = &scheduled->plan;
  const operation *op = planned->operation;
  struct phase *phases = scheduled->phases;
  count_steps(scheduled, predecessors);
  phases[PHASE_IN].stream = phases[PHASE_MAIN].stream = NULL;
  phases[PHASE_OUT].stream = scheduled->outbound_on;
  if (op->construct.kind == CONSTRUCT_INTEROP)
    phases[PHASE_MAIN].stream = op->stream;
  bool overlaps = op->deferred && !planned->stream && !stays_on_one_core(op, predecessors);
  if (overlaps && total_bytes(&planned->inbound) >= SMALLEST_OVERLAPPED)
    SLUICE_TRY(take_lane(scheduled, ROLE_COPY_IN, predecessors, &phases[PHASE_IN].stream));
  if (overlaps && !scheduled->outbound_on && total_bytes(&planned->outbound) >= SMALLEST_OVERLAPPED)
    SLUICE_TRY(take_lane(scheduled, ROLE_COPY_OUT, predecessors, &phases[PHASE_OUT].stream));

  struct stream *shared = planned->stream;
  for (struct phase *phase = phases; phase < phases + PHASES; phase++) {
    if (!phase->steps || phase->stream)
      continue;
    if (!shared)
      SLUICE_TRY(op->deferred ? take_lane(scheduled, ROLE_COMPUTE, predecessors, &shared)
                              : take_idle_stream(op->device, &shared));
    phase->stream = shared;
  }
  return SLUICE_OK;
}

static void drop_needless_waits(struct phase *phase) {
  struct stream *stream = phase->stream;
  token *kept = tokens_begin(&phase->waits);
  TOKENS_FOREACH (wait, &phase->waits) {
    if (wait->stream == stream || token_done(*wait) || !tokens_add(&stream->ordered_after, *wait))
      continue;
    token_note_demand(*wait);
    *kept++ = *wait;
  }
  phase->waits.count = kept - tokens_begin(&phase->waits);
}

void reserve_positions(schedule *scheduled, const token_set *predecessors) {
  const plan *planned = &scheduled->plan;
  struct phase *phases = scheduled->phases, *last = NULL;
  bool ordered = false; /* after the predecessors */
  scheduled->last = (token){0};
  for (struct phase *phase = phases; phase < phases + PHASES; phase++) {
    if (!phase->steps)
      continue;
    bool early =
        phase == &phases[PHASE_IN] && scheduled->inbound_is_early && phases[PHASE_MAIN].steps;
    if (!early && !ordered) {
      tokens_add_all(&phase->waits, predecessors);
      tokens_add_all(&phase->waits, &planned->fills);
      ordered = true;
    }
    if (phase == &phases[PHASE_OUT])
      tokens_add_all(&phase->waits, &planned->last_users);
    tokens_add(&phase->waits, scheduled->last);
    if (phase->waits.count)
      drop_needless_waits(phase);
    if (last)
      last->marked = last->stream != phase->stream;
    phase->first = phase->stream->reserved + 1;
    phase->stream->reserved += phase->steps;
    scheduled->last = phase_end(phase);
    last = phase;
  }
  if (last)
    last->marked = planned->operation->deferred && device_spend_eager_mark(last->stream->device);
}
