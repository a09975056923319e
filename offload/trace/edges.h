/* The writer's copy of the task graph, and the arrows that it draws from it. Unlike the scheduler's
 * graph it keeps tasks that have completed, up to a fixed number. */
#ifndef TRACE_EDGES_H
#define TRACE_EDGES_H

#include "trace/log.h"
#include "trace/output.h"

/* Operations come in the order of their numbers. */
void edges_add_operation(const record *added, const depgraph_dependence *dependences);
uint64_t edges_last_operation(void);

/* Where an operation's arrows begin and end. */
void edges_note_creation(uint64_t id, spot start);
/* One of its `parts`. Arrows point at the main one, or else the first. */
void edges_note_part(uint64_t id, spot start, uint64_t end_ns, bool is_main, unsigned parts);
void edges_note_no_parts(uint64_t id);

/* Draws the edges whose two ends are known or will not be for much longer; or all of them. */
void edges_draw(bool all);

#endif
