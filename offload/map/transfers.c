/* Adds copies to a plan, and merges those that adjoin. */
#include "map/planning.h"

#include "device/device.h"

#include <sys/param.h>

/* Two mappings may adjoin on both sides and still be two of the driver's allocations. */
static bool absorb(struct transfer *earlier, const struct transfer *later) {
  uintptr_t distance = (uintptr_t)later->host - (uintptr_t)earlier->host;
  if (earlier->literal || earlier->rows || later->rows || earlier->mapping != later->mapping ||
      distance > earlier->bytes ||
      distance != (uintptr_t)later->device - (uintptr_t)earlier->device)
    return false;
  earlier->bytes = MAX(earlier->bytes, distance + later->bytes);
  return true;
}

static void add(transfers *list, struct transfer added) {
  if (!list->count || !absorb(&list->items[list->count - 1], &added))
    *VECTOR_PUSH(list) = added;
}

/* An implicit item may reach beyond its mapping. Returns false if nothing is left of it. */
static bool add_mapped(transfers *list, struct mapping *mapping, uintptr_t begin, size_t bytes,
                       const char *name) {
  uintptr_t end = MIN(begin + bytes, mapping->host.end);
  begin = MAX(begin, mapping->host.begin);
  if (begin >= end)
    return false;
  add(list, (struct transfer){.host = (char *)begin,
                              .device = mapping_translate(mapping, begin),
                              .bytes = end - begin,
                              .mapping = mapping,
                              .name = name});
  return true;
}

void plan_copy_in(plan *planned, struct mapping *mapping, uintptr_t begin, size_t bytes,
                  const char *name) {
  if (!add_mapped(&planned->inbound, mapping, begin, bytes, name))
    return;
  mapping->draft.filled |= mapping->draft.created;
  planned->overwrites |= !mapping->draft.created;
  /* The copy has put host values into attached pointers. */
  ATTACHMENTS_FOREACH (attached, mapping, begin, begin + bytes) {
    plan_write(planned, mapping, mapping_translate(mapping, attached->pointer),
               &attached->device_value, sizeof attached->device_value);
    mapping->draft.filled = true;
  }
}

void plan_copy_out(plan *planned, struct mapping *mapping, uintptr_t begin, size_t bytes,
                   const char *name) {
  add_mapped(&planned->outbound, mapping, begin, bytes, name);
}

static void add_literal(plan *planned, size_t offset, struct mapping *holder, char *device,
                        size_t bytes) {
  *VECTOR_PUSH(&planned->inbound) = (struct transfer){
      .host = (char *)offset, .device = device, .bytes = bytes, .literal = true, .mapping = holder};
}

size_t plan_write(plan *planned, struct mapping *holder, char *device, const void *bytes,
                  size_t count) {
  size_t offset = planned->literals.count;
  planned->literals.count += count;
  VECTOR_RESERVE(&planned->literals, planned->literals.count);
  if (bytes)
    memcpy(planned->literals.items + offset, bytes, count);
  else
    memset(planned->literals.items + offset, 0, count);
  add_literal(planned, offset, holder, device, count);
  return offset;
}

/* One tile of the value is copied over and over. */
static void fill(plan *planned, const struct box *box) {
  size_t tile_bytes = MIN(box->run_bytes, (size_t)1 << 20);
  size_t tile = plan_write(planned, NULL, box->to, NULL, tile_bytes);
  memset(planned->literals.items + tile, box->value, tile_bytes);
  for (size_t done = tile_bytes; done < box->run_bytes; done += tile_bytes)
    add_literal(planned, tile, NULL, box->to + done, MIN(tile_bytes, box->run_bytes - done));
}

static void add_run(plan *planned, const struct box *box, char *to, char *from,
                    struct mapping *mapping, const char *name) {
  size_t bytes = box->run_bytes;
  if (mapping)
    (box->direction == SLUICE_TO_DEVICE ? plan_copy_in : plan_copy_out)(planned, mapping,
                                                                        (uintptr_t)to, bytes, name);
  else if (box->direction == SLUICE_TO_HOST)
    add(&planned->outbound, (struct transfer){.host = to, .device = from, .bytes = bytes});
  else
    add(box->direction == SLUICE_TO_DEVICE ? &planned->inbound : &planned->across,
        (struct transfer){.host = from, .device = to, .bytes = bytes});
}

/* Returns false if the rows must be added one by one. */
static bool add_rows(plan *planned, const struct box *box, const struct axis *rows, char *to,
                     char *from, struct mapping *mapping, const char *name) {
  bool inbound = box->direction == SLUICE_TO_DEVICE;
  struct transfer added = {.host = inbound ? from : to,
                           .device = inbound ? to : from,
                           .bytes = rows->count * box->run_bytes,
                           .rows = rows->count,
                           .host_pitch = inbound ? rows->from_stride : rows->to_stride,
                           .device_pitch = inbound ? rows->to_stride : rows->from_stride,
                           .mapping = mapping,
                           .name = name};
  uintptr_t begin = (uintptr_t)added.host;
  if (box->direction == SLUICE_DEVICE_TO_DEVICE ||
      MIN(rows->to_stride, rows->from_stride) < box->run_bytes ||
      MAX(rows->to_stride, rows->from_stride) > planned->operation->device->info.most_pitch ||
      (mapping && (mapping->may_hold_attachments ||
                   !range_covers(&mapping->host, begin, begin + transfer_host_extent(&added)))))
    return false;
  if (mapping)
    added.device = mapping_translate(mapping, begin);
  *VECTOR_PUSH(inbound ? &planned->inbound : &planned->outbound) = added;
  return true;
}

/* Drops loops of one turn, and fuses each loop that just continues the one inside it. */
static struct box simplify(const struct box *box, struct axis *axes) {
  struct box simple = *box;
  struct axis *inner = axes + MOST_AXES;
  simple.rank = 0;
  for (unsigned i = box->rank; i--;) {
    const struct axis *axis = &box->axes[i];
    if (axis->count == 1)
      continue;
    if (!simple.rank && axis->to_stride == simple.run_bytes &&
        axis->from_stride == simple.run_bytes) {
      simple.run_bytes *= axis->count;
    } else if (simple.rank && axis->to_stride == inner->count * inner->to_stride &&
               axis->from_stride == inner->count * inner->from_stride) {
      inner->count *= axis->count;
    } else {
      *--inner = *axis;
      simple.rank++;
    }
  }
  simple.axes = inner;
  return simple;
}

/* With a mapping, both ends of the box are host addresses. */
void plan_box(plan *planned, const struct box *given, struct mapping *mapping, const char *name) {
  planned->overwrites = true;
  if (!given->run_bytes)
    return;
  if (!given->from) {
    fill(planned, given);
    return;
  }
  struct axis axes[MOST_AXES];
  struct box box = simplify(given, axes);
  const struct axis one_row = {.count = 1}, *rows = box.rank ? &box.axes[--box.rank] : &one_row;
  for (box_walk walk = box_first(&box); walk.to; box_advance(&box, &walk)) {
    if (add_rows(planned, &box, rows, walk.to, (char *)walk.from, mapping, name))
      continue;
    for (size_t row = 0; row < rows->count; row++)
      add_run(planned, &box, walk.to + row * rows->to_stride,
              (char *)walk.from + row * rows->from_stride, mapping, name);
  }
}

static int compare_hosts(const void *a, const void *b) {
  const char *first = ((const struct transfer *)a)->host,
             *second = ((const struct transfer *)b)->host;
  return (first > second) - (first < second);
}

void plan_merge_outbound(plan *planned) {
  struct transfer *all = planned->outbound.items;
  size_t count = planned->outbound.count, kept = 1;
  for (size_t i = 1; i < count; i++) {
    if (all[i].host < all[i - 1].host) {
      qsort(all, count, sizeof *all, compare_hosts);
      break;
    }
  }
  for (size_t i = 1; i < count; i++)
    if (!absorb(&all[kept - 1], &all[i]))
      all[kept++] = all[i];
  planned->outbound.count = kept;
}
