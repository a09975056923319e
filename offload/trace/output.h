/* The trace's file. Once it is open, only the writer uses it. */
#ifndef TRACE_OUTPUT_H
#define TRACE_OUTPUT_H

#include "sluice/status.h"

#include <stdint.h>

/* A moment on a track. */
typedef struct spot {
  uint32_t pid, tid;
  uint64_t ns; /* on the monotonic clock */
} spot;

/* Recording begins now. If another process is writing that file, this one takes FILE.<pid>. */
SLUICE_MUST_CHECK sluice_status output_open(const char *path);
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
