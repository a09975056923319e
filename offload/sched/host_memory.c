/* How a plan's transfers reach host memory, and in what order.
 *
 * A transfer is direct if the device can reach that memory in stream order, or if its thread is
 * going to wait anyway. Otherwise it is staged through pinned memory: read when it is issued, or
 * written when it is landed. Either way it must see every write-back that was issued before it. */
#include "sched/schedule.h"

#include "support/rows.h"

/* Pinning more than this costs more than the overlap gains. */
#define LARGEST_STAGED ((size_t)1 << 30)

static uintptr_t begin_of(const struct transfer *transfer) {
  return (uintptr_t)transfer->host;
}

static uintptr_t end_of(const struct transfer *transfer) {
  return (uintptr_t)transfer->host + transfer_host_extent(transfer);
}

/* It matters only to a deferred operation. */
static bool is_pinned(const operation *op, const struct transfer *transfer) {
  const struct device *device = op->device;
  return op->deferred &&
         (allocation_is_pinned(device, begin_of(transfer), end_of(transfer)) ||
          (device->plugin->is_pinned && device->plugin->is_pinned(device->native, transfer->host,
                                                                  transfer_host_extent(transfer))));
}

static bool would_stall(const operation *op, const struct transfer *transfer) {
  return op->deferred && transfer->bytes <= LARGEST_STAGED &&
         !in_stream_order(op->device, transfer);
}

static bool stages_outbound(const operation *op, const struct transfer *transfer) {
  return would_stall(op, transfer) ||
         (transfer->mapping && transfer->mapping->may_hold_attachments);
}

static struct writeback *next_overlapping(struct writeback *after,
                                          const struct transfer *transfer) {
  struct range *next = range_next(&after->host);
  return next && next->begin < end_of(transfer) ? (struct writeback *)next : NULL;
}

#define OVERLAPPING_FOREACH(each, device, transfer)                                                \
  for (struct writeback * (each) =                                                                 \
           writeback_overlapping(&(device)->writebacks, begin_of(transfer), end_of(transfer));     \
       (each); (each) = next_overlapping(each, transfer))

/* Data that is still in a staging buffer goes back to the device from there. */
static bool can_forward(const struct writeback *pending, const struct transfer *transfer) {
  uintptr_t begin = (uintptr_t)pending->to.begin;
  return pending->staging && !pending->holes.count && !pending->to.rows && !transfer->rows &&
         begin <= begin_of(transfer) && end_of(transfer) <= begin + pending->to.bytes;
}

static token order_read(schedule *scheduled, struct transfer *transfer) {
  const operation *op = scheduled->plan.operation;
  token_set *waits = &scheduled->phases[PHASE_IN].waits;
  OVERLAPPING_FOREACH (pending, op->device, transfer) {
    if (op->deferred && can_forward(pending, transfer)) {
      transfer->forwarding = pending;
      tokens_add(waits, pending->forwarded); /* so that one token covers all readers */
    } else if (!op->deferred || pending->staging || !in_stream_order(op->device, transfer)) {
      return pending->token;
    }
    tokens_add(waits, pending->token);
  }
  return (token){0};
}

/* Landings on one stream happen in order, so a staged write-back follows the one it overlaps. */
static token order_write(schedule *scheduled, const struct transfer *transfer) {
  const operation *op = scheduled->plan.operation;
  OVERLAPPING_FOREACH (pending, op->device, transfer) {
    struct stream *stream = pending->token.stream;
    bool staged = stages_outbound(op, transfer);
    if (!op->deferred)
      return pending->token;
    if (!pending->staging && (staged || in_stream_order(op->device, transfer)))
      tokens_add(&scheduled->phases[PHASE_OUT].waits, pending->token);
    else if (staged && stream->kind != SLUICE_STREAM_BLOCKING &&
             (!scheduled->outbound_on || scheduled->outbound_on == stream))
      scheduled->outbound_on = stream;
    else
      return pending->token;
  }
  return (token){0};
}

token order_host_accesses(schedule *scheduled) {
  plan *planned = &scheduled->plan;
  const operation *op = planned->operation;
  token obstacle = planned->unarrived;
  scheduled->outbound_on = NULL;
  scheduled->staged_bytes = 0;
  scheduled->inbound_is_early = !planned->overwrites;
  scheduled->reads_at_issue = false;
  VECTOR_FOREACH (transfer, &planned->inbound) {
    if (transfer->literal || obstacle.stream)
      continue;
    transfer->pinned = is_pinned(op, transfer);
    obstacle = order_read(scheduled, transfer);
    scheduled->inbound_is_early &= !transfer->pinned; /* a kernel may write it */
    scheduled->reads_at_issue |= !in_stream_order(op->device, transfer);
    scheduled->staged_bytes += would_stall(op, transfer) ? transfer->bytes : 0;
  }
  VECTOR_FOREACH (transfer, &planned->outbound) {
    transfer->pinned = is_pinned(op, transfer);
    if (!obstacle.stream)
      obstacle = order_write(scheduled, transfer);
    scheduled->staged_bytes += stages_outbound(op, transfer) ? transfer->bytes : 0;
  }
  if (op->deferred)
    scheduled->staged_bytes += planned->literals.count;
  return obstacle;
}

static sluice_status take(schedule *scheduled, size_t bytes, struct block **staging) {
  struct pool *pool = &scheduled->plan.operation->device->staging;
  sluice_status status = pool_take(pool, bytes, staging);
  scheduled->lacks_pinned = status == SLUICE_NO_MEMORY;
  if (scheduled->lacks_pinned && scheduled->may_stage_pageable)
    status = pool_take_pageable(pool, bytes, staging);
  if (status)
    return fail(status, "no host memory to stage %zu bytes (%s)", bytes, failure_cause());
  return SLUICE_OK;
}

static sluice_status take_for_member(schedule *scheduled, struct batch *batch,
                                     struct transfer *member) {
  size_t offset = member->device - batch->device;
  if (batch->forwards) {
    batch->through = forwarded_source(member) - offset;
    return SLUICE_OK;
  }
  if (!batch->staging)
    SLUICE_TRY(take(scheduled, batch->bytes, &batch->staging));
  batch->through = batch->staging->address;
  member->staging = pool_slice(batch->staging, offset, member->bytes);
  return SLUICE_OK;
}

sluice_status take_staging(schedule *scheduled) {
  plan *planned = &scheduled->plan;
  const operation *op = planned->operation;
  const struct phase *in = &scheduled->phases[PHASE_IN], *out = &scheduled->phases[PHASE_OUT];
  if (!scheduled->staged_bytes && !in->merged && !out->merged)
    return SLUICE_OK;
  if (op->deferred && planned->literals.count)
    SLUICE_TRY(take(scheduled, planned->literals.count, &scheduled->literals));
  VECTOR_FOREACH (transfer, &planned->inbound) {
    if (transfer->batch)
      SLUICE_TRY(take_for_member(scheduled, batch_of(in, transfer), transfer));
    else if (!transfer->literal && !transfer->forwarding && would_stall(op, transfer))
      SLUICE_TRY(take(scheduled, transfer->bytes, &transfer->staging));
  }
  VECTOR_FOREACH (transfer, &planned->outbound) {
    if (transfer->batch)
      SLUICE_TRY(take_for_member(scheduled, batch_of(out, transfer), transfer));
    else if (stages_outbound(op, transfer))
      SLUICE_TRY(take(scheduled, transfer->bytes, &transfer->staging));
  }
  return SLUICE_OK;
}

void return_staging(schedule *scheduled) {
  if (scheduled->literals)
    pool_return(scheduled->literals, (token){0});
  VECTOR_FOREACH (transfer, &scheduled->plan.inbound)
    if (transfer->staging)
      pool_return(transfer->staging, (token){0});
  VECTOR_FOREACH (transfer, &scheduled->plan.outbound)
    if (transfer->staging)
      pool_return(transfer->staging, (token){0});
}

static void add_hole(struct writeback *added, const struct attachment *attached) {
  *VECTOR_PUSH(&added->holes) =
      (struct hole){attached->pointer, attached->pointer + attached->bytes};
}

/* Follows plan_commit: an ended mapping keeps its attachments until the table reuses it. Blocks
 * leave the pool only under the device's lock, and not before their token has completed. So the
 * transfers keep using their addresses after the blocks have been returned here. */
void commit_host_accesses(schedule *scheduled) {
  plan *planned = &scheduled->plan;
  token last_inbound = phase_end(&scheduled->phases[PHASE_IN]);
  scheduled->literals_through = planned->literals.items;
  if (scheduled->literals) {
    scheduled->literals_through =
        memcpy(scheduled->literals->address, planned->literals.items, planned->literals.count);
    pool_return(scheduled->literals, last_inbound);
  }
  VECTOR_FOREACH (transfer, &planned->inbound) {
    if (transfer->forwarding) {
      transfer->through = forwarded_source(transfer);
      transfer->forwarding->forwarded = last_inbound;
    } else if (transfer->staging) {
      transfer->through = transfer->staging->address;
      pool_return(transfer->staging, last_inbound);
    }
  }

  token last_outbound = phase_end(&scheduled->phases[PHASE_OUT]);
  VECTOR_FOREACH (transfer, &planned->outbound) {
    struct destination to = {transfer->host, transfer->bytes, transfer_host_extent(transfer),
                             transfer->rows, transfer->host_pitch};
    struct writeback *added = writeback_add(last_outbound, to, transfer->staging);
    if (!transfer->staging)
      continue;
    transfer->through = transfer->staging->address;
    scheduled->lands = true;
    if (transfer->mapping)
      ATTACHMENTS_FOREACH (attached, transfer->mapping, begin_of(transfer), end_of(transfer))
        add_hole(added, attached);
  }
}

const void *stage_inbound(const schedule *scheduled, const struct transfer *transfer) {
  if (transfer->literal && transfer->batch)
    return memcpy(transfer->through, scheduled->plan.literals.items + begin_of(transfer),
                  transfer->bytes);
  if (transfer->literal)
    return scheduled->literals_through + begin_of(transfer);
  size_t row_bytes = transfer->rows ? transfer->bytes / transfer->rows : transfer->bytes;
  if (transfer->staging)
    copy_rows(row_bytes, transfer->through, row_bytes, transfer->host, transfer->host_pitch,
              transfer->rows ? transfer->rows : 1);
  return transfer->through ? transfer->through : transfer->host;
}
