/* Makes each of libomp's waits cover the right target tasks. */
#ifndef KMP_WAITS_H
#define KMP_WAITS_H

#include "kmp/frame.h"

/* Waits for all of the task's own nodes. */
void wait_for_scope(int32_t gtid, struct frame *frame);
/* What must precede libomp's own wait at a barrier or at the end of an implicit task. */
void wait_as_barrier(int32_t gtid, struct frame *frame);
/* Waits for those of the siblings below that are libomp's. */
void wait_for_host_predecessors(const kmp_ident *where, int32_t gtid, struct frame *frame,
                                depgraph_dependences dependences);
/* Waits for the siblings that a task with these dependences would follow. */
void wait_for_predecessors(const kmp_ident *where, int32_t gtid, struct frame *frame,
                           depgraph_dependences dependences);
/* For the running task's children that have not reached a device, and whose code lies in the same
 * file as the address. */
void wait_for_tasks_of_library(const void *address);
/* For a frame in a team of one that has gates. */
void wait_before_region(struct frame *frame);
/* Keeps a producer from running too far ahead. */
void wait_if_far_ahead(int32_t gtid, struct frame *frame);

#endif
