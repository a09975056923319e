/* A strict model of libhsa-runtime64, for tests. See ../common/model.h for its settings, and:
 *   MODEL_FAIL_COPY=bytes   copies of that size fail
 *   MODEL_PEERS=0           no GPU can reach another's memory
 *
 * The machine has two processors, and GPU n is near processor n % 2. Packets and copies run in any
 * order that their barrier bits and signals allow. What only a faulty caller can cause ends the
 * process with a message. Handles are never freed, so a stale one is always recognised. */
#ifndef MODEL_HSA_STATE_H
#define MODEL_HSA_STATE_H

#pragma GCC visibility push(default)
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#pragma GCC visibility pop

#include "image.h"
#include "refusal.h"
#include "scheduler.h"

enum {
  HOSTS = 2,
  MAX_THREADS_PER_BLOCK = 1024,
  SHARED_BYTES = 64 << 10,
  MIN_QUEUE_PACKETS = 64,
  MAX_QUEUE_PACKETS = 1024, /* few, so that long chains fill a queue */
  MAX_QUEUES = 24,
};

/* Opens a function of the runtime. */
#define RUNTIME_CALL()                                                                             \
  MODEL_LOCKED();                                                                                  \
  MODEL_REQUIRE(!statics_are_destroyed, "%s: the library's exit handlers have run", __func__);     \
  MODEL_REQUIRE(runtime_references, "%s: the runtime is not initialised", __func__)
/* The same for one that returns a status. */
#define REFUSABLE_CALL()                                                                           \
  RUNTIME_CALL();                                                                                  \
  refusal refused = model_refusal(__func__);                                                       \
  if (refused)                                                                                     \
  return refused == REFUSED ? HSA_STATUS_ERROR : HSA_STATUS_ERROR_OUT_OF_RESOURCES
extern unsigned runtime_references;
extern bool statics_are_destroyed;

/* Stores the answer to a query, and is its status. */
#define ANSWER(type, answer) (*(type *)value = (answer), HSA_STATUS_SUCCESS)

typedef enum handle_kind {
  HANDLE_DESTROYED,
  HANDLE_SIGNAL = 0x5eed01,
  HANDLE_QUEUE,
  HANDLE_READER,
  HANDLE_EXECUTABLE,
  HANDLE_SYMBOL,
} handle_kind;

/* The first member of each kind of handle. */
typedef struct handle {
  handle_kind kind;
  struct handle *older;
} handle;

void *handle_new(size_t bytes, handle_kind kind);
/* Misuse unless it is live and of that kind. */
void *handle_check(uint64_t value, handle_kind kind, const char *call);

/* Agents are numbered with the GPUs from 0, and the processors after the most there can be. */
enum { FIRST_HOST = MODEL_MAX_DEVICES };
hsa_agent_t agent_handle(int agent);
int agent_check(hsa_agent_t agent, const char *call);
int gpu_check(hsa_agent_t agent, const char *call);
/* Such as "gfx90a:sramecc+:xnack-", then the generic target that it also runs, if any. */
extern char gpu_targets[2][64];

/* The memory that an agent finds under an address, which for locked memory is another. Misuse if it
 * cannot reach those bytes. */
char *memory_reach(int agent, const void *address, size_t bytes, region **used, const char *what);

/* After a fault nothing more runs, and no signal completes. */
extern bool gpus_have_halted;
/* Called without the lock. */
void raise_memory_fault(int gpu);

typedef struct model_signal {
  handle handle;
  hsa_signal_value_t value;
  unsigned producers;         /* queued work that will lower it */
  unsigned consumers, copies; /* queued work that looks at it, and the copies among that */
  unsigned sleepers;          /* host threads */
  struct aql_queue *rings;    /* if it is a doorbell */
  enum stamper { NOT_STAMPED, STAMPED_BY_KERNEL, STAMPED_BY_COPY } stamper;
  uint64_t started, ended;
} model_signal;

model_signal *signal_new(hsa_signal_value_t value);
/* Queued work declares its signals with these. Both return null for the handle 0. */
model_signal *signal_produce(hsa_signal_t signal, const char *what);
model_signal *signal_consume(hsa_signal_t signal, const char *what);
void signal_complete(model_signal *signal);

extern bool copies_are_profiled;

/* The system's clock, which is not the host's. */
static inline uint64_t system_ticks(void) {
  return (uint64_t)model_now() + UINT64_C(123456789000000);
}

void queue_ring(struct aql_queue *queue, uint64_t index);

#endif
