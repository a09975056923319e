/* Times that no schedule can beat. */
#include "replay/replay.h"
#include "support/heap.h"

#include <sys/param.h>

struct thread_times {
  uint64_t now, all_done;
};

static uint64_t earliest_end(const recording *recorded, uint32_t index, const uint64_t *ends,
                             const struct thread_times *thread) {
  const sluice_replay_operation *op = &recorded->operations[index];
  uint64_t ready =
      op->kind == SLUICE_REPLAY_WAIT_ALL ? MAX(thread->now, thread->all_done) : thread->now;
  PREDECESSORS_FOREACH (predecessor, recorded, index) {
    ready = MAX(ready, ends[*predecessor]);
  }
  if (!is_on_device(op))
    return ready + (op->kind == SLUICE_REPLAY_HOST_TASK ? op->run_ns : 0);
  uint64_t in = copy_ns(recorded, op->bytes_in);
  uint64_t start = copies_in_early(recorded, index) ? MAX(ready, thread->now + in) : ready + in;
  return start + op->run_ns + copy_ns(recorded, op->bytes_out);
}

static uint64_t critical_path(const recording *recorded) {
  uint64_t *ends = heap_zeroed(sizeof *ends * recorded->count), longest = 0;
  struct thread_times *threads = heap_zeroed(sizeof *threads * recorded->threads);
  for (uint32_t i = 0; i < recorded->count; i++) {
    const sluice_replay_operation *op = &recorded->operations[i];
    struct thread_times *thread = &threads[op->thread];
    thread->now += op->think_ns;
    ends[i] = earliest_end(recorded, i, ends, thread);
    thread->all_done = MAX(thread->all_done, ends[i]);
    if (op->kind != SLUICE_REPLAY_DEFERRED && op->kind != SLUICE_REPLAY_HOST_TASK)
      thread->now = ends[i];
    longest = MAX(longest, ends[i]);
  }
  free(ends);
  free(threads);
  return longest;
}

static uint64_t work_bound(const recording *recorded) {
  struct {
    uint64_t kernels, in, out;
  } work[UINT8_MAX + 1] = {0};
  for (uint32_t i = 0; i < recorded->count; i++) {
    const sluice_replay_operation *op = &recorded->operations[i];
    if (!is_on_device(op))
      continue;
    work[op->device].kernels += op->run_ns;
    uint32_t copier = copying_device(&recorded->machine, op->device);
    work[copier].in += copy_ns(recorded, op->bytes_in);
    work[copier].out += copy_ns(recorded, op->bytes_out);
  }
  const sluice_replay_machine *machine = &recorded->machine;
  uint64_t bound = 0;
  for (uint32_t device = 0; device < recorded->devices; device++) {
    uint64_t in = work[device].in, out = work[device].out;
    uint64_t copies =
        machine->copy_engines == 1 ? in + out : MAX(in, out) / engines_each_way(machine);
    bound = MAX(bound, MAX(copies, work[device].kernels / machine->streams));
  }
  return bound;
}

void replay_bounds(const recording *recorded, sluice_replay_result *result) {
  result->critical_path_ns = critical_path(recorded);
  result->work_bound_ns = work_bound(recorded);
  result->lower_bound_ns = MAX(result->critical_path_ns, result->work_bound_ns);
}
