/* Taskgroups and barriers also cover orphans: target tasks whose explicit parent has ended.
 *
 * A group counts the orphaned scopes of one taskgroup, or those that one thread has left in a
 * region. Helpers finish the orphans. In a team of several, an orphan may appear when every thread
 * is already inside libomp's wait, so a keeper holds that wait: a libomp task that requeues itself
 * until the count is 0. Where the orphan's parent is tracked (lineage.h), or no barrier can come
 * first, a relay does that without polling. In a team of one the front waits itself, before and
 * after libomp does.
 *
 * Protocol. `state` is the only shared field, and all changes to it are read-modify-writes. The
 * group may be gone as soon as the count is 0 and no bit is set, so that change is a thread's last
 * access. */
#ifndef KMP_GROUP_H
#define KMP_GROUP_H

#include "kmp/frame.h"
#include "sched/scope.h"

struct group {
  atomic_size_t state;
  struct callback waiter;

  /* A taskgroup. */
  struct frame *opened_by;
  struct group *outer;
  uint64_t first_sequence;      /* in that frame's scope */
  atomic_bool precedes_barrier; /* it ends before its opener can reach one */
  bool is_reduction_modifier;
};

/* Takes over the scope of a task that is ending, or of an implicit one at a barrier. */
void group_adopt_orphan(int32_t gtid, struct frame *ending);

/* The same for the tracked descendants of an ending task that is not tracked itself. */
void group_adopt_descendants(int32_t gtid, struct frame *ending);

/* Storage for this thread's seat in the current region. */
struct seat *group_seat_of_region(void);

/* For teams of one. */
void group_wait(int32_t gtid, struct frame *frame, struct group *group);
/* This thread's group in the current region. Null if it has never left an orphan there. */
struct group *group_of_region(void);
bool group_any_region_has_orphans(void);
void group_forget_regions(void);

#endif
