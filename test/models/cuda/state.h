/* A strict model of libcuda, for tests. See ../common/model.h for its settings.
 *
 * What a correct program can meet, such as a full device, is returned as the driver returns it.
 * What only a faulty caller can cause ends the process with a message, even where the driver would
 * let it pass. Handles are never freed, so a stale one is always recognised. */
#ifndef MODEL_CUDA_STATE_H
#define MODEL_CUDA_STATE_H

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "image.h"
#include "refusal.h"
#include "scheduler.h"

#include <stdatomic.h>

enum {
  MAX_THREADS_PER_BLOCK = 1024,
  DEFAULT_SHARED_BYTES = 48 << 10,
  MAX_SHARED_BYTES = 227 << 10,
  PROCESSORS = 132,
};

typedef enum handle_kind {
  HANDLE_DESTROYED,
  HANDLE_STREAM = 0x5eed01,
  HANDLE_EVENT,
  HANDLE_MODULE,
  HANDLE_FUNCTION,
} handle_kind;

/* The first member of each kind of handle. */
typedef struct handle {
  handle_kind kind;
  CUcontext context;
  unsigned life; /* of the context, when the handle was made */
  struct handle *older;
} handle;

struct CUstream_st {
  handle handle;
  model_queue queue;
  bool follows_null_stream, has_priority;
  LIST_ENTRY(CUstream_st) link;
};

/* Only primary contexts exist. */
struct CUctx_st {
  int device;
  unsigned retains, flags;
  unsigned life; /* how often it has been reset */
  _Atomic CUresult fault;
  size_t stack_bytes, heap_bytes;
  uint32_t peers;
  CUstream null_stream;
  LIST_HEAD(, CUstream_st) streams; /* destroyed ones too */
};

extern int device_architecture;

/* Opens a driver function: takes the lock, and returns the error that any call would. */
#define DRIVER_CALL()                                                                              \
  MODEL_LOCKED();                                                                                  \
  CUDA_TRY(driver_state());                                                                        \
  CUDA_TRY(error_of_refusal(model_refusal(__func__)))
/* The same for one that works in the current context, which it names `context`. */
#define CONTEXT_CALL()                                                                             \
  DRIVER_CALL();                                                                                   \
  CUcontext context = current_context(__func__);                                                   \
  CUDA_TRY(context->fault)
#define CUDA_TRY(call)                                                                             \
  do {                                                                                             \
    CUresult tried = (call);                                                                       \
    if (tried != CUDA_SUCCESS)                                                                     \
      return tried;                                                                                \
  } while (0)

static inline CUresult error_of_refusal(refusal how) {
  return !how ? CUDA_SUCCESS : how == REFUSED ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult driver_state(void);
CUcontext current_context(const char *call);
void require_device(CUdevice device, const char *call);

void *handle_new(size_t bytes, handle_kind kind, CUcontext context);
/* Misuse unless it is live and of that kind, and, if `context` is not null, of that context. */
void handle_check(const void *pointer, handle_kind kind, CUcontext context, const char *call);

/* Checks a stream as handle_check does, and resolves the NULL stream. */
CUstream stream_resolve(CUstream stream, CUcontext context, const char *call);
/* Waits while the stream's queue is full. Call it before looking up what the operation uses. */
void stream_make_room(CUstream stream);
void stream_submit(CUstream stream, model_operation *operation);
/* Waits for what the stream holds now. */
CUresult stream_drain(CUstream stream);

#endif
