/* Joins a plan's small transfers into batches: one copy each, between a stretch of device memory
 * and a staging buffer with the same layout. A driver call costs as much as copying tens of KiB. */
#include "sched/schedule.h"

#include <sys/param.h>

enum {
  WIDEST_GAP = 4 << 10,
  LARGEST_MERGED = 1 << 20, /* staging more than this would cost a blocking copy too much */
  LARGEST_BATCH = 16 << 20,
};

typedef bool may_bridge(const struct transfer *before, const struct transfer *after);

static char *device_end(const struct transfer *transfer) {
  return transfer->device + transfer->bytes;
}

static const struct block *bundle_of(const struct transfer *transfer) {
  return transfer->mapping && transfer->mapping->block ? transfer->mapping->block->whole : NULL;
}

static bool share_mapping(const struct transfer *a, const struct transfer *b) {
  return a->mapping && a->mapping == b->mapping;
}

/* Reading what lies between two transfers does no harm within one of the driver's allocations. */
static bool may_read_between(const struct transfer *before, const struct transfer *after) {
  return share_mapping(before, after) ||
         (bundle_of(before) && bundle_of(before) == bundle_of(after));
}

/* Only padding may be overwritten, or memory that holds nothing yet. */
static bool may_write_between(const struct transfer *before, const struct transfer *after) {
  if (share_mapping(before, after))
    return before->mapping->draft.created || device_end(before) == after->device;
  if (!may_read_between(before, after))
    return false;
  const struct mapping *low = before->mapping, *high = after->mapping;
  return low->block->address + low->block->bytes == high->block->address &&
         device_end(before) == mapping_translate(low, low->host.end) &&
         after->device == high->device;
}

static ptrdiff_t forwarded_shift(const struct transfer *transfer) {
  return forwarded_source(transfer) - transfer->device;
}

static bool may_forward_between(const struct transfer *before, const struct transfer *after) {
  const struct block *whole = before->forwarding->staging->whole;
  return whole && whole == after->forwarding->staging->whole &&
         forwarded_shift(before) == forwarded_shift(after) && may_write_between(before, after);
}

static int compare_device_addresses(const void *a, const void *b) {
  const char *first = (*(struct transfer *const *)a)->device,
             *second = (*(struct transfer *const *)b)->device;
  return (first > second) - (first < second);
}

static void sort_by_device_address(schedule *scheduled, transfers *list) {
  bool sorted = true;
  scheduled->by_device.count = 0;
  VECTOR_FOREACH (transfer, list) {
    sorted &= transfer == list->items || transfer[-1].device <= transfer->device;
    *VECTOR_PUSH(&scheduled->by_device) = transfer;
  }
  if (!sorted)
    qsort((void *)scheduled->by_device.items, list->count, sizeof(struct transfer *),
          compare_device_addresses);
}

static void join(struct phase *phase, struct transfer *furthest, struct transfer *added) {
  if (!furthest->batch) {
    *VECTOR_PUSH(&phase->batches) = (struct batch){
        .device = furthest->device, .bytes = furthest->bytes, .forwards = furthest->forwarding};
    furthest->batch = phase->batches.count;
  }
  struct batch *batch = batch_of(phase, furthest);
  batch->bytes = MAX(batch->bytes, (size_t)(device_end(added) - batch->device));
  added->batch = furthest->batch;
  phase->merged++;
}

/* Candidates that overlap always share a batch, where they are staged in their order. A gap is not
 * bridged if another transfer reaches into it. */
static void sweep(schedule *scheduled, struct phase *phase, bool forwarded, may_bridge *bridges) {
  const struct device *device = scheduled->plan.operation->device;
  struct transfer *furthest = NULL; /* the member that the current batch ends with */
  const char *others_end = NULL;
  VECTOR_FOREACH (each, &scheduled->by_device) {
    struct transfer *next = *each;
    if ((next->forwarding != NULL) != forwarded || next->rows || next->bytes > LARGEST_MERGED ||
        in_stream_order(device, next)) {
      others_end = MAX(others_end, next->rows ? next->device + next->rows * next->device_pitch
                                              : device_end(next));
      continue;
    }
    bool joins = false;
    if (furthest && next->device < device_end(furthest))
      joins = !forwarded;
    else if (furthest && (!furthest->batch || batch_of(phase, furthest)->bytes < LARGEST_BATCH))
      joins = next->device - device_end(furthest) <= WIDEST_GAP &&
              others_end <= device_end(furthest) && bridges(furthest, next);
    if (joins)
      join(phase, furthest, next);
    if (!joins || device_end(next) > device_end(furthest))
      furthest = next;
  }
}

void merge_transfers(schedule *scheduled) {
  plan *planned = &scheduled->plan;
  if (planned->inbound.count > 1) {
    sort_by_device_address(scheduled, &planned->inbound);
    sweep(scheduled, &scheduled->phases[PHASE_IN], true, may_forward_between);
    sweep(scheduled, &scheduled->phases[PHASE_IN], false, may_write_between);
  }
  if (planned->outbound.count > 1) {
    sort_by_device_address(scheduled, &planned->outbound);
    sweep(scheduled, &scheduled->phases[PHASE_OUT], false, may_read_between);
  }
}
