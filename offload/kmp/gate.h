/* A gate is a detached task that a host task depends on, in place of its device predecessors. */
#ifndef KMP_GATE_H
#define KMP_GATE_H

#include "kmp/seat.h"
#include "sched/scope.h"

/* Submits a gate that writes the address, and opens once the frame's nodes that these dependences
 * follow have completed. */
void gate_submit(int32_t gtid, struct frame *frame, uintptr_t address,
                 depgraph_dependences dependences);

/* In a team of several. Returns an event for the program to fulfil in place of the errand's. */
void *gate_before_event(int32_t gtid, struct errand *errand);

#endif
