/* AQL queues. Packets start in order, but one waits for earlier ones to finish only if its barrier
 * bit is set, and holds up later ones only if it is a barrier packet. */
#include "dispatch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEPENDENCES = 5 };

typedef union slot {
  uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
} slot;

typedef struct packet {
  model_operation operation;
  model_queue own_lane; /* unless its barrier bit is set */
  struct aql_queue *queue;
  slot contents;
  uint64_t index;
  uint64_t after_packets, after_barriers; /* so many must have finished before it starts */
  model_signal *awaited[DEPENDENCES], *done;
  dispatch kernel;
  TAILQ_ENTRY(packet) link;
} packet;

typedef struct aql_queue {
  handle handle;
  hsa_queue_t visible;
  int gpu;
  void (*report)(hsa_status_t status, hsa_queue_t *source, void *data);
  void *report_data;
  uint64_t write_index, taken; /* packets that the doorbell has announced */
  uint64_t last_barrier_bit, barriers, finished_barriers;
  bool follows_dispatch, is_profiled;
  model_queue ordered_lane;
  TAILQ_HEAD(, packet) unfinished;
} aql_queue;

static unsigned queue_counts[MODEL_MAX_DEVICES];
static _Thread_local const packet *running;

static aql_queue *check(const hsa_queue_t *visible, const char *call) {
  return handle_check((uintptr_t)visible - offsetof(aql_queue, visible), HANDLE_QUEUE, call);
}

static slot *slot_at(const aql_queue *queue, uint64_t index) {
  return (slot *)queue->visible.base_address + index % queue->visible.size;
}

static uint64_t read_index(const aql_queue *queue) {
  return TAILQ_EMPTY(&queue->unfinished) ? queue->taken : TAILQ_FIRST(&queue->unfinished)->index;
}

static unsigned field(const slot *contents, unsigned first_bit, unsigned width) {
  return contents->header >> first_bit & ((1U << width) - 1);
}

static bool is_dispatch(const slot *contents) {
  return field(contents, HSA_PACKET_HEADER_TYPE, 8) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
}

hsa_status_t
hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                 void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data), void *data,
                 uint32_t private_segment_size, uint32_t group_segment_size, hsa_queue_t **queue) {
  REFUSABLE_CALL();
  (void)private_segment_size, (void)group_segment_size; /* hints */
  int gpu = gpu_check(agent, __func__);
  MODEL_REQUIRE(size >= MIN_QUEUE_PACKETS && size <= MAX_QUEUE_PACKETS && !(size & (size - 1)),
                "%s: a size of %u", __func__, size);
  if (queue_counts[gpu] == MAX_QUEUES)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  queue_counts[gpu]++;
  aql_queue *made = handle_new(sizeof *made, HANDLE_QUEUE);
  model_signal *doorbell = signal_new(0);
  doorbell->rings = made;
  made->visible = (hsa_queue_t){.type = type,
                                .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                .base_address = model_new(size * sizeof(slot)),
                                .doorbell_signal = {(uintptr_t)doorbell},
                                .size = size};
  made->gpu = gpu;
  made->report = callback;
  made->report_data = data;
  TAILQ_INIT(&made->unfinished);
  for (uint32_t i = 0; i < size; i++)
    slot_at(made, i)->header = HSA_PACKET_TYPE_INVALID;
  model_note(EVENT_CREATE, "queue");
  *queue = &made->visible;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue) {
  REFUSABLE_CALL();
  aql_queue *destroyed = check(queue, __func__);
  MODEL_REQUIRE(TAILQ_EMPTY(&destroyed->unfinished), "%s: packets are still queued", __func__);
  free(queue->base_address);
  destroyed->handle.kind = ((handle *)queue->doorbell_signal.handle)->kind = HANDLE_DESTROYED;
  queue_counts[destroyed->gpu]--;
  model_note(EVENT_DESTROY, "queue");
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int enable) {
  REFUSABLE_CALL();
  check(queue, __func__)->is_profiled = enable;
  return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t value) {
  RUNTIME_CALL();
  return (check(queue, __func__)->write_index += value) - value;
}

/* Half, as a CUDA queue makes room, so that a full queue is not a wait for each packet. */
static bool is_half_empty(const void *argument) {
  const aql_queue *queue = argument;
  return queue->write_index - read_index(queue) <= queue->visible.size / 2;
}

static bool is_ready(const model_operation *operation);

/* The index passes a kernel when it starts, and the kernel may go on reading its packet. */
uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) {
  RUNTIME_CALL();
  const aql_queue *found = check(queue, __func__);
  if (found->write_index - read_index(found) > queue->size)
    model_wait_for(is_half_empty, found, 1000000);
  const packet *oldest = TAILQ_FIRST(&found->unfinished);
  return read_index(found) +
         (oldest && is_dispatch(&oldest->contents) && is_ready(&oldest->operation));
}

static bool is_ready(const model_operation *operation) {
  const packet *self = (const packet *)operation;
  for (int i = 0; i < DEPENDENCES; i++)
    if (self->awaited[i] && self->awaited[i]->value)
      return false;
  return !gpus_have_halted && read_index(self->queue) >= self->after_packets &&
         self->queue->finished_barriers >= self->after_barriers;
}

static void halt(void) {
  MODEL_LOCKED();
  gpus_have_halted = true;
}

static void run(model_operation *operation) {
  const packet *self = running = (packet *)operation;
  if (self->done)
    self->done->started = system_ticks();
  if (dispatch_run(&self->kernel))
    return;
  halt();
  raise_memory_fault(self->queue->gpu);
}

void queue_trap(void) {
  MODEL_REQUIRE(running && running->queue->report, "a kernel trapped, and nobody is told");
  aql_queue *queue = running->queue;
  halt();
  queue->report(HSA_STATUS_ERROR_EXCEPTION, &queue->visible, queue->report_data);
  for (;;)
    pause();
}

static void finish(model_operation *operation) {
  packet *self = (packet *)operation;
  aql_queue *queue = self->queue;
  slot *place = slot_at(queue, self->index);
  MODEL_REQUIRE(memcmp((char *)place, (char *)&self->contents, sizeof *place) == 0,
                "a packet was overwritten before the device had finished with it");
  place->header = HSA_PACKET_TYPE_INVALID;
  if (is_dispatch(&self->contents))
    dispatch_end(&self->kernel);
  else
    queue->finished_barriers++;
  for (int i = 0; i < DEPENDENCES; i++)
    if (self->awaited[i])
      self->awaited[i]->consumers--;
  TAILQ_REMOVE(&queue->unfinished, self, link);
  if (!gpus_have_halted)
    signal_complete(self->done);
}

/* Caches are not modelled, so the fences that they would need are demanded. */
static void check_fences(const aql_queue *queue, const slot *contents) {
  MODEL_REQUIRE(!contents->dispatch.completion_signal.handle ||
                    field(contents, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE, 2) ==
                        HSA_FENCE_SCOPE_SYSTEM,
                "a packet completes a signal without a system-scope release");
  MODEL_REQUIRE(!is_dispatch(contents) ||
                    field(contents, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE, 2) >=
                        (queue->follows_dispatch ? HSA_FENCE_SCOPE_AGENT : HSA_FENCE_SCOPE_SYSTEM),
                "a kernel starts without acquiring what came before it");
}

static void read_barrier(packet *self) {
  const hsa_barrier_and_packet_t *barrier = &self->contents.barrier;
  unsigned type = field(&self->contents, HSA_PACKET_HEADER_TYPE, 8), count = 0;
  MODEL_REQUIRE(type != HSA_PACKET_TYPE_INVALID, "the doorbell announces an unwritten packet");
  MODEL_REQUIRE(type == HSA_PACKET_TYPE_BARRIER_AND, "packets of type %u are not modelled", type);
  MODEL_REQUIRE(!barrier->reserved0 && !barrier->reserved1 && !barrier->reserved2,
                "a barrier packet's reserved fields are not 0");
  for (int i = 0; i < DEPENDENCES; i++)
    count += (self->awaited[i] = signal_consume(barrier->dep_signal[i], "barrier")) != NULL;
  self->done = signal_produce(barrier->completion_signal, "barrier");
  self->queue->barriers++;
  model_note(EVENT_PACKET, "barrier signals=%u", count);
}

static void take_packet(aql_queue *queue) {
  packet *self = model_new(sizeof *self);
  *self = (packet){.operation = {.ready = is_ready, .finish = finish},
                   .queue = queue,
                   .contents = *slot_at(queue, queue->taken),
                   .index = queue->taken,
                   .after_barriers = queue->barriers};
  queue->taken++;
  bool ordered = field(&self->contents, HSA_PACKET_HEADER_BARRIER, 1);
  if (ordered)
    queue->last_barrier_bit = self->index;
  self->after_packets = queue->last_barrier_bit;
  TAILQ_INSERT_TAIL(&queue->unfinished, self, link);
  model_queue *lane = ordered ? &queue->ordered_lane : &self->own_lane;
  model_submit(lane, &self->operation);
  if (is_dispatch(&self->contents)) {
    self->operation.run = run;
    dispatch_begin(&self->kernel, &self->contents.dispatch, queue->gpu, self->operation.number,
                   lane->id);
    self->done = signal_produce(self->contents.dispatch.completion_signal, "kernel");
    if (self->done && queue->is_profiled)
      self->done->stamper = STAMPED_BY_KERNEL;
  } else {
    read_barrier(self);
  }
  check_fences(queue, &self->contents);
  queue->follows_dispatch = is_dispatch(&self->contents);
}

void queue_ring(aql_queue *queue, uint64_t index) {
  MODEL_REQUIRE(index < queue->write_index, "the doorbell is ahead of the write index");
  MODEL_REQUIRE(index < read_index(queue) + queue->visible.size, "the queue has overflowed");
  while (queue->taken <= index)
    take_packet(queue);
}
