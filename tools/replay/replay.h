/* `sluice replay`: turns a trace into the runtime's replay graph, and describes a machine. */
#ifndef SLUICE_TOOLS_REPLAY_H
#define SLUICE_TOOLS_REPLAY_H

#include "sluice/replay.h"
#include "trace/trace.h"

enum { MOST_STREAMS = 32 };

/* The machine that the trace was recorded on, as far as the trace shows it. */
sluice_replay_machine estimate_machine(const trace *recorded);

/* The caller frees both arrays. */
sluice_replay_graph convert_trace(const trace *recorded);

#endif
