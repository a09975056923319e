/* `sluice replay`: turns a trace into the runtime's replay graph, and describes a machine. */
#ifndef SLUICE_TOOLS_REPLAY_H
#define SLUICE_TOOLS_REPLAY_H

#include "sluice/replay.h"
#include "trace/trace.h"

enum { MOST_STREAMS = 32, MOST_DEVICES = UINT8_MAX + 1 };

/* The machine that the trace was recorded on, as far as the trace shows it. */
sluice_replay_machine estimate_machine(const trace *recorded);

sluice_replay_graph convert_trace(const trace *recorded);
void free_graph(sluice_replay_graph *graph);

/* Repeats the graph until it fills that many devices, or ends the command with a message. */
void scale_graph(sluice_replay_graph *graph, unsigned devices);

#endif
