/* A plan, placed on streams. Shared by the parts of issue.c's work. */
#ifndef SCHED_SCHEDULE_H
#define SCHED_SCHEDULE_H

#include "device/device.h"
#include "map/plan.h"

enum phase_name { PHASE_IN, PHASE_MAIN, PHASE_OUT, PHASES };

/* Several transfers as one copy. See merge.c. */
struct batch {
  char *device, *through;
  size_t bytes;
  bool forwards;         /* its members are all read from one earlier batch's staging buffer */
  struct block *staging; /* otherwise; its members own slices of it */
};

/* Consecutive positions on one stream. */
struct phase {
  size_t steps; /* 0: the phase is left out */
  VECTOR(struct batch) batches;
  size_t merged; /* the steps that they save */
  struct stream *stream;
  uint64_t first;
  token_set waits;
  bool marked; /* its end is likely to be asked about */
};

typedef struct schedule {
  plan plan;
  struct phase phases[PHASES];
  token last; /* null if there was nothing to do and nothing to wait for */

  /* From the host memory that it reads and writes. */
  bool inbound_is_early;      /* it can go ahead of the operation's predecessors */
  bool reads_at_issue;        /* some of it is read from the host ahead of the stream */
  struct stream *outbound_on; /* if not null, it must follow an earlier write-back there */
  struct block *literals;     /* staging for the plan's literals */
  const char *literals_through;
  size_t staged_bytes;
  bool lands; /* it has a staged write-back */
  /* Once pinned memory is not to be had, pageable memory stands in, and the copies hold up the
   * thread. */
  bool lacks_pinned, may_stage_pageable;
  bool was_refused; /* by the driver, and its remaining steps are empty */

  VECTOR(struct transfer *) by_device; /* merge.c's scratch */
} schedule;

/* merge.c, after order_host_accesses */

void merge_transfers(schedule *scheduled);

/* host_memory.c. All but the last need the device's lock. */

/* Orders the transfers after pending write-backs. If only the host can do that, returns what it
 * must wait for. */
token order_host_accesses(schedule *scheduled);
SLUICE_MUST_CHECK sluice_status take_staging(schedule *scheduled);
void return_staging(schedule *scheduled);
void commit_host_accesses(schedule *scheduled);
/* Fills the staging buffer, if there is one, and returns where the device reads the transfer. */
const void *stage_inbound(const schedule *scheduled, const struct transfer *transfer);

/* streams.c, with the device's lock */

/* Before planning. Null unless the operation is known to stay on one stream. */
struct stream *choose_stream_early(const schedule *scheduled, const token_set *predecessors);
SLUICE_MUST_CHECK sluice_status choose_streams(schedule *scheduled, const token_set *predecessors);
void reserve_positions(schedule *scheduled, const token_set *predecessors);

/* submit.c, without it */

SLUICE_MUST_CHECK sluice_status submit(schedule *scheduled);
/* After that has failed: fills the positions that are left with empty steps. */
SLUICE_MUST_CHECK sluice_status submit_empty_rest(const schedule *scheduled);

static inline size_t total_bytes(const transfers *list) {
  size_t bytes = 0;
  VECTOR_FOREACH (transfer, list)
    bytes += transfer->bytes;
  return bytes;
}

static inline bool in_stream_order(const struct device *device, const struct transfer *transfer) {
  return device->info.copies_pageable || transfer->pinned;
}

static inline char *forwarded_source(const struct transfer *transfer) {
  const struct writeback *source = transfer->forwarding;
  return source->staging->address + (transfer->host - source->to.begin);
}

static inline struct batch *batch_of(const struct phase *phase, const struct transfer *member) {
  return &phase->batches.items[member->batch - 1];
}

static inline token phase_end(const struct phase *phase) {
  return phase->steps ? (token){phase->stream, phase->first + phase->steps - 1} : (token){0};
}

#endif
