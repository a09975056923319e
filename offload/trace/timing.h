/* Has the device time its work, for the trace and for a policy that measures. */
#ifndef TRACE_TIMING_H
#define TRACE_TIMING_H

#include "device/stream.h"
#include "policy/durations.h"
#include "trace/trace.h"

enum step_kind { STEP_COPY_IN, STEP_KERNEL, STEP_COPY_ACROSS, STEP_COPY_OUT };

/* Consecutive positions of one operation on one stream. */
typedef struct timed_step {
  sluice_interval interval;
  traced op;
  uint64_t bytes;
  uint64_t kernel; /* its key in kernel_durations, or 0 */
  uint8_t kind;
  uint8_t parts; /* how many of the operation's steps are timed */
  STAILQ_ENTRY(timed_step) next;
} timed_step;

extern durations kernel_durations;

/* In the stream's turn, just before those positions. The plugin can time them. */
SLUICE_MUST_CHECK sluice_status timing_add(const struct stream *stream, size_t positions,
                                           const timed_step *step);

/* Learns from the steps that have finished, and passes them on, each stream's in order. A step for
 * which `take` returns false comes again next time. Returns at once if another thread is at it. */
void timing_collect(bool (*take)(const struct stream *, const timed_step *));
/* Every stream is idle, and no other thread collects. */
void timing_forget_streams(void);

#endif
