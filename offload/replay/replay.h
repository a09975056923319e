/* What the parts of the replay share. */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "sluice/policy.h"
#include "sluice/replay.h"

/* A checked graph and machine. */
typedef struct recording {
  const sluice_replay_operation *operations;
  uint32_t count, threads, devices;
  /* Those of operation i are from index first_predecessor[i] up to first_predecessor[i + 1]. */
  uint32_t *predecessors, *first_predecessor;
  sluice_replay_machine machine;
} recording;

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared */
#define PREDECESSORS_FOREACH(each, recorded, index)                                                \
  for (const uint32_t *each = (recorded)->predecessors + (recorded)->first_predecessor[index];     \
       each != (recorded)->predecessors + (recorded)->first_predecessor[(index) + 1]; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool is_on_device(const sluice_replay_operation *op) {
  return op->kind == SLUICE_REPLAY_DEFERRED || op->kind == SLUICE_REPLAY_BLOCKING;
}

static inline uint64_t copy_ns(const recording *recorded, uint64_t bytes) {
  return (uint64_t)((double)bytes / recorded->machine.bytes_per_ns);
}

/* Of one direction. With a single engine, both directions get that one. */
static inline uint32_t engines_each_way(const sluice_replay_machine *machine) {
  return machine->copy_engines > 1 ? machine->copy_engines / 2 : 1;
}

/* The device whose engines carry this one's copies. */
static inline uint32_t copying_device(const sluice_replay_machine *machine, uint32_t device) {
  return machine->shared_link ? 0 : device;
}

/* The runtime lets a kernel's copy in go ahead of its predecessors unless they write the data. A
 * recording has no addresses, so any predecessor that copies out is taken to write it. */
static inline bool copies_in_early(const recording *recorded, uint32_t index) {
  const sluice_replay_operation *op = &recorded->operations[index];
  if (!op->bytes_in || !op->run_ns)
    return false;
  PREDECESSORS_FOREACH (predecessor, recorded, index) {
    if (recorded->operations[*predecessor].bytes_out)
      return false;
  }
  return true;
}

/* bounds.c */
void replay_bounds(const recording *recorded, sluice_replay_result *result);
/* host.c */
void replay_run(const recording *recorded, const sluice_policy *policy,
                sluice_replay_result *result);

#endif
