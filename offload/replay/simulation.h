/* A replay in progress: the host's side (host.c) and the devices' (devices.c) act through one
 * agenda of events in virtual time. */
#ifndef REPLAY_SIMULATION_H
#define REPLAY_SIMULATION_H

#include "depgraph/depgraph.h"
#include "policy/durations.h"
#include "policy/ready_queue.h"
#include "replay/replay.h"

typedef struct simulation simulation;

/* The first member of whatever can be on the agenda, where it is at most once. */
typedef struct event {
  void (*happen)(simulation *, struct event *);
} event;

/* An unfinished operation. */
struct task {
  depgraph_node vertex;
  event completion;
  uint32_t index;
  uint64_t remaining_ns; /* once it is ready */
  uint64_t expected_ns;
  bool has_had_turn; /* in the ready queue */
  struct task *next_spare;
};

struct simulation {
  const recording *recorded;
  const sluice_policy *policy;
  sluice_replay_result *result;
  uint64_t now, events_made;
  ranking agenda;
  durations measured;
  struct host *host;
  struct devices *devices;
};

static inline void schedule_event(simulation *run, event *planned, uint64_t time) {
  ranking_add(&run->agenda, (ranked){(int64_t)time, run->events_made++, planned});
}

void devices_create(simulation *run);
void devices_free(simulation *run);
/* Queues the task's steps behind its wait list, moving on the issuing thread's `clock`. Its
 * completion happens once the host would have noticed it. */
token devices_issue(simulation *run, struct task *task, uint64_t *clock);

#endif
