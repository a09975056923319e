#include "server/objects.h"

#include "support/heap.h"
#include "wire/job.h"

/* A handle is never reused, so a stale one is noticed. */
static VECTOR(object) objects;

uint32_t object_add(object added) {
  *VECTOR_PUSH(&objects) = added;
  return objects.count - 1;
}

object object_find(int sender, uint32_t handle, object_kind kind) {
  static const char *const names[] = {
      [OBJECT_DEVICE] = "device", [OBJECT_MODULE] = "module", [OBJECT_KERNEL] = "kernel"};
  if (handle >= objects.count || objects.items[handle].kind != kind)
    job_refuse(sender, "there is no %s %u", names[kind], handle);
  return objects.items[handle];
}

void object_remove(uint32_t handle) {
  objects.items[handle].kind = OBJECT_GONE;
  for (object *later = objects.items + handle; later < objects.items + objects.count; later++)
    if (later->kind == OBJECT_KERNEL && later->module == handle)
      later->kind = OBJECT_GONE;
}
