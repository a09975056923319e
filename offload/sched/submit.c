/* Hands a schedule to the plugin. */
#include "sched/schedule.h"

#include "sched/shortage.h"
#include "sched/steering.h"

#include <sys/param.h>

typedef sluice_status plugin_call(const struct stream *stream, const void *what);

static inline sluice_status call_wait(const struct stream *stream, const void *what) {
  const token *awaited = what;
  return stream->device->plugin->wait(stream->native, awaited->stream->native, awaited->position);
}

static inline sluice_status call_copy(const struct stream *stream, const void *what) {
  return stream->device->plugin->copy(stream->native, what);
}

static inline sluice_status call_launch(const struct stream *stream, const void *what) {
  return stream->device->plugin->launch(stream->native, what);
}

/* A plugin may need memory of its own for a step, and the pools may be holding all there is. */
static __attribute__((cold, noinline)) sluice_status repeat_with_room(plugin_call *call,
                                                                      const struct stream *stream,
                                                                      const void *what) {
  sluice_status status = SLUICE_NO_MEMORY;
  struct shortage shortage = {.in_turn = true};
  while (shortage_retries(status, stream->device, &shortage))
    status = call(stream, what);
  return status;
}

static inline sluice_status hand_over(plugin_call *call, const struct phase *phase,
                                      const void *what) {
  sluice_status status = call(phase->stream, what);
  return status == SLUICE_NO_MEMORY ? repeat_with_room(call, phase->stream, what) : status;
}

static inline __attribute__((always_inline)) sluice_status take_turn(const struct phase *phase) {
  token_await_submission((token){phase->stream, phase->first - 1});
  TOKENS_FOREACH (wait, &phase->waits) {
    token_await_submission(*wait);
    SLUICE_TRY(hand_over(call_wait, phase, wait));
  }
  return SLUICE_OK;
}

static sluice_status copy(const struct phase *phase, sluice_copy copied) {
  return hand_over(call_copy, phase, &copied);
}

static sluice_status empty_step(const struct phase *phase) {
  return copy(phase, (sluice_copy){.direction = SLUICE_TO_DEVICE});
}

/* Rows are packed in a staging buffer. */
static size_t host_pitch(const struct transfer *transfer) {
  return transfer->rows && transfer->through ? transfer->bytes / transfer->rows
                                             : transfer->host_pitch;
}

static sluice_status submit_batches_in(const struct phase *phase, bool forwarding) {
  VECTOR_FOREACH (batch, &phase->batches)
    if (batch->forwards == forwarding)
      SLUICE_TRY(copy(phase, (sluice_copy){.direction = SLUICE_TO_DEVICE,
                                           .to = batch->device,
                                           .from = batch->through,
                                           .bytes = batch->bytes}));
  return SLUICE_OK;
}

/* Where transfers overlap they carry the same data, except that a literal overrides it. So batches
 * that cannot hold literals go first, and the others last. */
static sluice_status submit_inbound(const schedule *scheduled, const struct phase *phase) {
  SLUICE_TRY(submit_batches_in(phase, true));
  VECTOR_FOREACH (transfer, &scheduled->plan.inbound) {
    const void *source = stage_inbound(scheduled, transfer);
    if (!transfer->batch)
      SLUICE_TRY(copy(phase, (sluice_copy){.direction = SLUICE_TO_DEVICE,
                                           .to = transfer->device,
                                           .from = source,
                                           .bytes = transfer->bytes,
                                           .rows = transfer->rows,
                                           .to_pitch = transfer->device_pitch,
                                           .from_pitch = host_pitch(transfer)}));
  }
  return submit_batches_in(phase, false);
}

static sluice_status submit_main(const schedule *scheduled, const struct phase *phase) {
  const plan *planned = &scheduled->plan;
  const operation *op = planned->operation;
  if (op->construct.kind == CONSTRUCT_TARGET) {
    sluice_launch launch = op->launch;
    launch.argument_count = planned->bases.count;
    launch.bases = planned->bases.items;
    launch.offsets = planned->offsets.items;
    return hand_over(call_launch, phase, &launch);
  }
  VECTOR_FOREACH (transfer, &planned->across)
    SLUICE_TRY(copy(phase, (sluice_copy){.direction = SLUICE_DEVICE_TO_DEVICE,
                                         .to = transfer->device,
                                         .from = transfer->host,
                                         .bytes = transfer->bytes,
                                         .from_device = op->box.from_device->native}));
  return planned->across.count ? SLUICE_OK : empty_step(phase);
}

static sluice_status submit_outbound(const schedule *scheduled, const struct phase *phase) {
  VECTOR_FOREACH (batch, &phase->batches)
    SLUICE_TRY(copy(phase, (sluice_copy){.direction = SLUICE_TO_HOST,
                                         .to = batch->through,
                                         .from = batch->device,
                                         .bytes = batch->bytes}));
  VECTOR_FOREACH (transfer, &scheduled->plan.outbound)
    if (!transfer->batch)
      SLUICE_TRY(
          copy(phase, (sluice_copy){.direction = SLUICE_TO_HOST,
                                    .to = transfer->through ? transfer->through : transfer->host,
                                    .from = transfer->device,
                                    .bytes = transfer->bytes,
                                    .rows = transfer->rows,
                                    .to_pitch = host_pitch(transfer),
                                    .from_pitch = transfer->device_pitch}));
  return scheduled->plan.outbound.count ? SLUICE_OK : empty_step(phase);
}

sluice_status submit(schedule *scheduled) {
  for (enum phase_name name = PHASE_IN; name < PHASES; name++) {
    const struct phase *phase = &scheduled->phases[name];
    if (!phase->steps)
      continue;
    SLUICE_TRY(take_turn(phase));
    if (__builtin_expect(steering.times, 0))
      SLUICE_TRY(steering_time_phase(scheduled, name));
    SLUICE_TRY(name == PHASE_IN     ? submit_inbound(scheduled, phase)
               : name == PHASE_MAIN ? submit_main(scheduled, phase)
                                    : submit_outbound(scheduled, phase));
    /* A landing finds its copy by polling, which sees only marked positions. */
    token end = phase_end(phase);
    if ((phase->marked || (name == PHASE_OUT && scheduled->lands)) && !token_done(end))
      SLUICE_TRY(phase->stream->device->plugin->mark(end.stream->native, end.position));
  }
  return SLUICE_OK;
}

sluice_status submit_empty_rest(const schedule *scheduled) {
  for (const struct phase *phase = scheduled->phases; phase < scheduled->phases + PHASES; phase++) {
    uint64_t end = phase_end(phase).position;
    uint64_t taken = phase->steps ? phase->stream->native->submitted : 0;
    if (taken >= end)
      continue;
    SLUICE_TRY(take_turn(phase));
    for (taken = MAX(taken, phase->first - 1); taken < end; taken++)
      SLUICE_TRY(empty_step(phase));
  }
  return SLUICE_OK;
}
