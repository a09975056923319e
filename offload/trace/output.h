/* The trace's file. Once it is open, only the writer uses it. */
#ifndef TRACE_OUTPUT_H
#define TRACE_OUTPUT_H

#include "base/job.h"
#include "sluice/status.h"

#include <stdint.h>

/* A moment on a track. */
typedef struct spot {
  uint32_t pid, tid;
  uint64_t ns; /* on the monotonic clock */
} spot;

/* Recording begins now. One of several ranks takes FILE.rank<n>. If another process is writing the
 * file, this one adds .<pid> to the name. */
SLUICE_MUST_CHECK sluice_status output_open(const char *path, const job *place);
/* When recording began, in microseconds since 1970. */
uint64_t output_start_us(void);
/* Room for a line. Pass its end to output_commit. */
char *output_line(void);
void output_commit(const char *end);
/* Writes "pid", "tid" and "ts". */
char *output_spot(char *at, spot where);
/* After a failure, which it reports, the rest of the trace is dropped. */
void output_flush(void);
/* Without flushing. */
void output_close(void);

#endif
