/* The records that pass from the program's threads to the writer. */
#ifndef TRACE_LOG_H
#define TRACE_LOG_H

#include "trace/trace.h"

enum record_type {
  RECORD_OPERATION, /* takes the next number and its place in the graph */
  RECORD_CREATE,
  RECORD_HOST_TASK,
  RECORD_WAIT,
  RECORD_DELAY,
  RECORD_NO_STEPS,
};

/* Its dependences follow it. */
typedef struct record {
  uint8_t type, reason;
  bool blocking;
  bool only_follows; /* a wait, which no later sibling depends on */
  uint32_t thread;
  traced op;
  depgraph_device place;
  uint64_t dependence_count;
  union {
    uint64_t siblings;
    struct {
      uint64_t start_ns, end_ns;
    };
  };
} record;

/* Fills in the thread. Blocks while the writer is far behind. Returns the operation's number. */
uint64_t log_append(const record *appended, const depgraph_dependence *dependences);

/* For the writer. Waits a moment, then passes on what has been appended. Returns false once the log
 * has been closed and is empty. */
bool log_drain(void (*take)(const record *, const depgraph_dependence *));
/* Later records are dropped. */
void log_close(void);

#endif
