/* Copies, which nothing orders but their signals. */
#include "state.h"

#include <string.h>

/* The header states no limit, but newer runtimes overrun an array of this length. */
enum { MOST_DEPENDENCES = 5 };

typedef struct copy {
  model_operation operation;
  model_queue lane;
  char *to;
  const char *from;
  size_t bytes;
  region *used[2];
  model_signal *done;
  size_t awaited_count;
  model_signal *awaited[];
} copy;

static bool is_ready(const model_operation *operation) {
  const copy *self = (const copy *)operation;
  for (size_t i = 0; i < self->awaited_count; i++)
    if (self->awaited[i]->value)
      return false;
  return !gpus_have_halted;
}

static bool fails(const copy *self) {
  static size_t failing_bytes = SIZE_MAX;
  if (failing_bytes == SIZE_MAX)
    failing_bytes = model_setting("MODEL_FAIL_COPY", 0);
  return self->bytes == failing_bytes;
}

static void run(model_operation *operation) {
  const copy *self = (copy *)operation;
  self->done->started = system_ticks();
  memcpy(self->to, self->from, self->bytes);
}

static void finish(model_operation *operation) {
  copy *self = (copy *)operation;
  for (size_t i = 0; i < self->awaited_count; i++) {
    self->awaited[i]->consumers--;
    self->awaited[i]->copies--;
  }
  self->used[0]->uses--;
  self->used[1]->uses--;
  signal_complete(self->done);
  if (!operation->run)
    self->done->value = -1;
}

/* A processor's agent only says on which side its end lies: the GPU's engine does the work. */
static void find_ends(copy *self, void *to, int to_agent, const void *from, int from_agent) {
  int agents[] = {to_agent, from_agent};
  MODEL_REQUIRE(to_agent < FIRST_HOST || from_agent < FIRST_HOST,
                "a copy between processors is not modelled");
  for (int i = 0; i < 2; i++) {
    int engine = agents[agents[i] < FIRST_HOST ? i : 1 - i];
    self->to = memory_reach(engine, to, self->bytes, &self->used[0], "a copy");
    self->from = memory_reach(engine, from, self->bytes, &self->used[1], "a copy");
  }
  for (int i = 0; i < 2; i++) {
    MODEL_REQUIRE(!region_is_on_device(self->used[i]) || self->used[i]->device == agents[i],
                  "a copy names the wrong agent for device memory");
    self->used[i]->uses++;
  }
  uintptr_t distance = (uintptr_t)self->to - (uintptr_t)self->from;
  MODEL_REQUIRE(distance >= self->bytes && -distance >= self->bytes, "a copy's ranges overlap");
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal) {
  REFUSABLE_CALL();
  MODEL_REQUIRE(size, "a copy of 0 bytes never completes its signal");
  MODEL_REQUIRE(completion_signal.handle, "a copy has no completion signal");
  MODEL_REQUIRE(!num_dep_signals == !dep_signals, "a copy's list of signals and its length differ");
  MODEL_REQUIRE(num_dep_signals <= MOST_DEPENDENCES, "a copy waits for %u signals",
                num_dep_signals);
  copy *self = model_new(sizeof *self + num_dep_signals * sizeof *self->awaited);
  self->bytes = size;
  self->operation =
      (model_operation){.ready = is_ready, .run = fails(self) ? NULL : run, .finish = finish};
  find_ends(self, dst, agent_check(dst_agent, __func__), src, agent_check(src_agent, __func__));
  for (; self->awaited_count < num_dep_signals; self->awaited_count++) {
    model_signal *awaited = signal_consume(dep_signals[self->awaited_count], "copy");
    MODEL_REQUIRE(awaited, "a copy waits for the signal 0");
    awaited->copies++;
    self->awaited[self->awaited_count] = awaited;
  }
  self->done = signal_produce(completion_signal, "copy");
  self->done->stamper = copies_are_profiled ? STAMPED_BY_COPY : NOT_STAMPED;
  MODEL_REQUIRE(!self->done->copies, "an earlier copy waits for this one, which can deadlock");
  model_submit(&self->lane, &self->operation);
  model_note_copy(self->operation.number, self->lane.id, self->used[0], self->used[1], size);
  return HSA_STATUS_SUCCESS;
}
