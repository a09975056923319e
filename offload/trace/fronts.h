/* Records what only libomp's entry points know: the reason and line of a wait, and host tasks. */
#ifndef TRACE_FRONTS_H
#define TRACE_FRONTS_H

struct site;

/* The calling thread has made an operation. `deferred` is null unless a wait must cover it. */
void fronts_note_operation(const struct site *deferred);

#endif
