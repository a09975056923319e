/* What only libomp's entry points know: the reason and line of a wait, and host tasks. The kmp
 * front fills this in when the runtime is loaded, and records them itself. */
#ifndef TRACE_FRONT_H
#define TRACE_FRONT_H

#include <stdbool.h>
#include <stdint.h>

struct site;

extern struct trace_front {
  /* The calling thread has made an operation. `deferred` is null unless a wait must cover it. */
  void (*note_operation)(const struct site *deferred);
  /* As the functions of trace.h. */
  void (*unnamed_wait)(bool for_all, uint64_t since_ns);
  void (*siblings_done)(void);
} trace_front;

#endif
