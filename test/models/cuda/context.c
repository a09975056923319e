/* Contexts, and the handles that belong to them. */
#include "state.h"

#include <stdlib.h>

enum { MAX_STACK_BYTES = 512 << 10 };

static struct CUctx_st contexts[MODEL_MAX_DEVICES];
static _Thread_local CUcontext current;

CUcontext current_context(const char *call) {
  MODEL_REQUIRE(current, "%s: the thread has no current context", call);
  MODEL_REQUIRE(current->retains, "%s: the current context has been released", call);
  return current;
}

void *handle_new(size_t bytes, handle_kind kind, CUcontext context) {
  static handle *newest; /* keeps them all reachable, for leak checkers */
  handle *made = model_new(bytes);
  *made = (handle){kind, context, context->life, newest};
  return newest = made;
}

void handle_check(const void *pointer, handle_kind kind, CUcontext context, const char *call) {
  const handle *checked = pointer;
  MODEL_REQUIRE(checked && checked->kind == kind, "%s: a handle is invalid or destroyed", call);
  MODEL_REQUIRE(checked->life == checked->context->life, "%s: a handle has outlived its context",
                call);
  MODEL_REQUIRE(!context || checked->context == context, "%s: a handle belongs to another context",
                call);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  DRIVER_CALL();
  require_device(dev, __func__);
  CUcontext context = *pctx = &contexts[dev];
  if (context->retains++)
    return CUDA_SUCCESS;
  context->device = dev;
  context->stack_bytes = 1 << 10;
  context->heap_bytes = 8 << 20;
  context->null_stream = handle_new(sizeof *context->null_stream, HANDLE_STREAM, context);
  LIST_INSERT_HEAD(&context->streams, context->null_stream, link);
  if (model_setting("MODEL_SHUTDOWN", 0))
    atexit(model_shut_down);
  return CUDA_SUCCESS;
}

static bool is_idle(const void *context) {
  CUstream stream;
  LIST_FOREACH (stream, &((const struct CUctx_st *)context)->streams, link)
    if (stream->queue.head)
      return false;
  return true;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  DRIVER_CALL();
  require_device(dev, __func__);
  CUcontext context = &contexts[dev];
  MODEL_REQUIRE(context->retains, "%s: the context is not retained", __func__);
  if (--context->retains)
    return CUDA_SUCCESS;
  MODEL_REQUIRE(context->fault || is_idle(context), "%s: work is still queued", __func__);
  model_wait(is_idle, context);
  context->life++;
  context->fault = CUDA_SUCCESS;
  context->peers = 0;
  LIST_INIT(&context->streams);
  model_stop_workers();
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
  model_misuse("%s: other libraries in the process may be using device %d", __func__, dev);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active) {
  DRIVER_CALL();
  require_device(dev, __func__);
  *flags = contexts[dev].flags;
  *active = contexts[dev].retains > 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice dev, unsigned flags) {
  DRIVER_CALL();
  require_device(dev, __func__);
  MODEL_REQUIRE(!contexts[dev].retains, "%s: it overwrites the flags of the context's users",
                __func__);
  contexts[dev].flags = flags;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
  DRIVER_CALL();
  *pctx = current;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  DRIVER_CALL();
  MODEL_REQUIRE(!ctx || ctx->retains, "%s: the context is not retained", __func__);
  current = ctx;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  DRIVER_CALL();
  *device = current_context(__func__)->device;
  return CUDA_SUCCESS;
}

static CUresult drain_context(CUcontext context) {
  CUstream stream;
  LIST_FOREACH (stream, &context->streams, link)
    CUDA_TRY(stream_drain(stream));
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  CONTEXT_CALL();
  model_note(EVENT_WAIT, "context");
  return drain_context(context);
}

static size_t *limit_of(CUcontext context, CUlimit limit) {
  MODEL_REQUIRE(limit == CU_LIMIT_STACK_SIZE || limit == CU_LIMIT_MALLOC_HEAP_SIZE,
                "limit %d is not modelled", (int)limit);
  return limit == CU_LIMIT_STACK_SIZE ? &context->stack_bytes : &context->heap_bytes;
}

CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit) {
  CONTEXT_CALL();
  *pvalue = *limit_of(context, limit);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  CONTEXT_CALL();
  if (value > (limit == CU_LIMIT_STACK_SIZE ? MAX_STACK_BYTES : model.memory_bytes))
    return CUDA_ERROR_INVALID_VALUE;
  *limit_of(context, limit) = value;
  return drain_context(context);
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags) {
  CONTEXT_CALL();
  MODEL_REQUIRE(!Flags && peerContext != context && peerContext->retains, "%s: bad arguments",
                __func__);
  uint32_t bit = 1U << peerContext->device;
  if (context->peers & bit)
    return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  context->peers |= bit;
  return CUDA_SUCCESS;
}
