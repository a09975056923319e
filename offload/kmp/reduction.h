/* Task reductions. clang's kernels map the variable that their creator sees, where host tasks ask
 * libomp for a private copy. So no kernel may run while a host task updates that same variable. */
#ifndef KMP_REDUCTION_H
#define KMP_REDUCTION_H

#include "kmp/group.h"

/* In a team of one libomp makes no copies, so the front does. */
void reduction_begin_alone(struct group *taskgroup, int count, const kmp_reduction_item *items);
/* Combines them, once the group's tasks have completed. */
void reduction_end(struct group *taskgroup);

/* The copy for a host task on this thread. */
void *reduction_copy(int32_t gtid, void *taskgroup, void *variable);
/* Whether host code of this thread updates the variable in place, if `creator` names it. */
bool reduction_is_threads_own(int32_t gtid, const struct frame *creator, void *taskgroup,
                              void *variable);

#endif
