#include "kmp/reduction.h"

#include <string.h>
#include <sys/param.h>

/* All tasks of a team of one run on one thread. */
struct lone_reduction {
  kmp_reduction_item item;
  void *copy; /* null until a host task asks */
  const struct group *taskgroup;
  SLIST_ENTRY(lone_reduction) link;
};

static _Thread_local SLIST_HEAD(, lone_reduction) lone_reductions; /* newest first */

void reduction_begin_alone(struct group *taskgroup, int count, const kmp_reduction_item *items) {
  for (int i = 0; i < count; i++) {
    /* clang keeps such a length in one thread-local word, which a recursive call overwrites before
     * the copy is combined. Host tasks update the original then, and kernels block. */
    if (items[i].flags & KMP_REDUCTION_VARIABLE_LENGTH)
      continue;
    struct lone_reduction *made = heap_zeroed(sizeof *made);
    made->item = items[i];
    made->taskgroup = taskgroup;
    SLIST_INSERT_HEAD(&lone_reductions, made, link);
  }
}

void reduction_end(struct group *taskgroup) {
  struct lone_reduction *ended;
  while ((ended = SLIST_FIRST(&lone_reductions)) && ended->taskgroup == taskgroup) {
    SLIST_REMOVE_HEAD(&lone_reductions, link);
    if (ended->copy)
      ended->item.combine(ended->item.shared, ended->copy);
    if (ended->copy && ended->item.destroy)
      ended->item.destroy(ended->copy);
    free(ended->copy);
    free(ended);
  }
}

static void *lone_copy(struct lone_reduction *reduction) {
  enum { ALIGNMENT = 64 };
  const kmp_reduction_item *item = &reduction->item;
  if (!reduction->copy) {
    SERVING_OTHER("task reduction", NULL);
    size_t bytes = roundup(item->bytes + 1, ALIGNMENT);
    reduction->copy = memset(heap_checked(aligned_alloc(ALIGNMENT, bytes)), 0, bytes);
    if (item->initialise)
      item->initialise(reduction->copy, item->original ? item->original : item->shared);
  }
  return reduction->copy;
}

/* libomp answers with the variable itself in a team of one, and if that is this thread's copy. */
static struct lone_reduction *find_lone(const void *variable) {
  struct lone_reduction *reduction = NULL;
  if (!SLIST_EMPTY(&lone_reductions) && llvm.team_size() == 1)
    SLIST_FOREACH (reduction, &lone_reductions, link)
      if (reduction->item.shared == variable)
        break;
  return reduction;
}

void *reduction_copy(int32_t gtid, void *taskgroup, void *variable) {
  struct lone_reduction *reduction = find_lone(variable);
  return reduction ? lone_copy(reduction) : llvm.reduction_data(gtid, taskgroup, variable);
}

bool reduction_is_threads_own(int32_t gtid, const struct frame *creator, void *taskgroup,
                              void *variable) {
  for (const struct group *group = creator->group; group; group = group->outer)
    if (group->is_reduction_modifier && (group->opened_by == creator || creator->alone))
      return true;
  return !find_lone(variable) && llvm.reduction_data(gtid, taskgroup, variable) == variable;
}
