/* Pointer attachment: making the device copy of a pointer point at the device copy of its data. */
#include "map/planning.h"

#include "device/device.h"

/* If a queued copy has yet to write these bytes, they are left alone: the plan is void, and is made
 * again afterwards. */
static bool may_read(plan *planned, uintptr_t begin, size_t bytes) {
  const struct writeback *pending =
      writeback_overlapping(&planned->operation->device->writebacks, begin, begin + bytes);
  planned->reads_pointers = true;
  if (pending)
    planned->unarrived = pending->token;
  return !pending;
}

uintptr_t plan_read_pointer(plan *planned, uintptr_t pointer) {
  uintptr_t value = 0;
  if (may_read(planned, pointer, sizeof value))
    memcpy(&value, (void *)pointer, sizeof value);
  return value;
}

uintptr_t plan_host_base(plan *planned, const struct item *item) {
  return item->type & TGT_MAP_POINTER_AND_OBJECT ? plan_read_pointer(planned, item->base)
                                                 : item->base;
}

static void attach(plan *planned, struct mapping *holder, uintptr_t pointer, size_t bytes,
                   const struct mapping *pointee) {
  uintptr_t host_value = plan_read_pointer(planned, pointer);
  char *device_value = pointee ? mapping_translate(pointee, host_value) : (char *)host_value;
  ATTACHMENTS_FOREACH (known, holder, pointer, pointer + 1) {
    if (known->device_value == device_value && bytes == sizeof device_value)
      return;
    if (known->device_value != device_value) /* kernels in flight still need the old value */
      tokens_add_all(&planned->fills, &holder->users);
  }
  if (!may_read(planned, pointer, bytes))
    return;
  size_t written =
      plan_write(planned, holder, mapping_translate(holder, pointer), (void *)pointer, bytes);
  memcpy(planned->literals.items + written, &device_value, sizeof device_value);
  planned->overwrites |= !holder->draft.created;
  holder->draft.filled = holder->may_hold_attachments = true;
  *VECTOR_PUSH(&planned->attachments) =
      (struct new_attachment){holder, {pointer, bytes, device_value}};
}

/* The pointer may be a local of a frame that is gone, so it is read only if it is mapped. */
static void attach_if_new(plan *planned, const struct item *item) {
  struct mapping *holder = plan_use(planned, item->base, item->bytes);
  struct mapping *pointee = holder ? plan_use(planned, item->begin, 0) : NULL;
  if (pointee && (holder->draft.created || pointee->draft.created ||
                  (item->type & TGT_MAP_ALWAYS) || settings.attach_always))
    attach(planned, holder, item->base, item->bytes, pointee);
}

/* After all copies in, which would overwrite the pointers. */
void plan_attachments(plan *planned) {
  VECTOR_FOREACH (item, &planned->items) {
    if ((item->type & (TGT_MAP_ATTACH | TGT_MAP_PRIVATE)) == TGT_MAP_ATTACH) {
      attach_if_new(planned, item);
    } else if ((item->type & TGT_MAP_POINTER_AND_OBJECT) && item_is_mapped(item)) {
      struct mapping *holder = plan_use(planned, item->base, sizeof(void *));
      const struct mapping *pointee = item->mapping;
      if (holder && !pointee && !item->bytes)
        pointee = plan_use(planned, item->begin, 0); /* a later item may have mapped it */
      if (holder)
        attach(planned, holder, item->base, sizeof(void *), pointee);
    }
  }
}
