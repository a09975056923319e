/* Taskgroups and their reductions. */
#include "edges.h"

/* libomp may call its own entry points to begin reduction(task). */
static _Thread_local bool in_modifier;

static struct taskgroup *open_taskgroup(void) {
  struct taskgroup *group = heap_zeroed(sizeof *group);
  group->finished = &group->own;
  group->outer = running_record()->taskgroup;
  return running->taskgroup = group;
}

EXPORTED void __kmpc_taskgroup(const kmp_ident *where, int32_t gtid) {
  if (!in_modifier)
    open_taskgroup();
  LIBOMP(__kmpc_taskgroup)(where, gtid);
}

EXPORTED void __kmpc_end_taskgroup(const kmp_ident *where, int32_t gtid);

static void end_taskgroup(const kmp_ident *where, int32_t gtid) {
  LIBOMP(__kmpc_end_taskgroup)(where, gtid);
  __tsan_acquire(running->taskgroup->finished);
  running->taskgroup = running->taskgroup->outer;
}

void __kmpc_end_taskgroup(const kmp_ident *where, int32_t gtid) {
  end_taskgroup(where, gtid);
}

/* The compiler's description, by either of the variable's addresses. */
struct reduction {
  uintptr_t key;
  kmp_reduction_item item;
};

static kmp_reduction_item *item_of(struct taskgroup *group, const void *variable) {
  struct reduction *found = find_or_add(&group->reductions, (uintptr_t)variable, sizeof *found);
  return &found->item;
}

/* libomp combines before it returns from the taskgroup's end. */
static void combine(void *shared, void *copy) {
  __tsan_acquire(running->taskgroup->finished);
  item_of(running->taskgroup, shared)->combine(shared, copy);
}

/* One thread initialises the copies of all, and the others wait for that. */
static void initialise_for_team(void *copy, void *original) {
  item_of(running->taskgroup, original)->initialise(copy, original);
  __tsan_release(running->taskgroup->finished);
}

static void wrap_combiners(int count, kmp_reduction_item *items) {
  for (int i = 0; i < count; i++) {
    *item_of(running->taskgroup, items[i].shared) = items[i];
    *item_of(running->taskgroup, items[i].original) = items[i];
    items[i].combine = combine;
  }
}

EXPORTED void *__kmpc_taskred_init(int gtid, int count, kmp_reduction_item *items) {
  if (!in_modifier)
    wrap_combiners(count, items);
  return LIBOMP(__kmpc_taskred_init)(gtid, count, items);
}

EXPORTED void *__kmpc_taskred_modifier_init(const kmp_ident *where, int32_t gtid, int worksharing,
                                            int count, kmp_reduction_item *items) {
  struct taskgroup *group = open_taskgroup();
  group->finished = &running->team->reduced;
  wrap_combiners(count, items);
  enum { INITIALISED_LAZILY = 1 };
  for (int i = 0; i < count; i++)
    if (items[i].initialise && !(items[i].flags & INITIALISED_LAZILY))
      items[i].initialise = initialise_for_team;
  in_modifier = true;
  void *reduction = LIBOMP(__kmpc_taskred_modifier_init)(where, gtid, worksharing, count, items);
  in_modifier = false;
  __tsan_acquire(group->finished);
  return reduction;
}

EXPORTED void __kmpc_task_reduction_modifier_fini(const kmp_ident *where, int32_t gtid,
                                                  int worksharing) {
  __tsan_release(running->taskgroup->finished);
  (void)worksharing;
  end_taskgroup(where, gtid); /* as libomp's own does */
}
