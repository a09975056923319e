/* The runtime's versions of libomp's task, wait and region entry points. */
#ifndef KMP_FRONT_H
#define KMP_FRONT_H

#include "base/llvm.h"

/* Whether the process has Sluice's libomp.so.5. If not, every operation blocks. */
bool front_is_present(void);
/* Redirects the entry points. Tasks and regions that are already running stay unmanaged. */
void front_activate(void);
bool front_is_active(void);

kmp_task *front_task_alloc(const kmp_ident *where, int32_t gtid, int32_t flags, size_t task_bytes,
                           size_t shared_bytes, kmp_routine routine);
int32_t front_task_with_deps(const kmp_ident *where, int32_t gtid, kmp_task *task, int32_t count,
                             depgraph_dependence *list, int32_t unaliased_count,
                             depgraph_dependence *unaliased);
void front_taskgroup(const kmp_ident *where, int32_t gtid);
void front_end_taskgroup(const kmp_ident *where, int32_t gtid);
void front_wait_deps(const kmp_ident *where, int32_t gtid, int32_t count, depgraph_dependence *list,
                     int32_t unaliased_count, depgraph_dependence *unaliased);

#endif
