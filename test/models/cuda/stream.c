/* Streams, events and host functions. */
#include "state.h"

enum { QUEUE_DEPTH = 1024 };

/* The work that a stream held at some moment. */
typedef struct point {
  CUstream stream;
  uint64_t position;
} point;

struct CUevent_st {
  handle handle;
  bool timed;
  point record;
  int64_t time;
};

static point tail_of(CUstream stream) {
  return (point){stream, stream->queue.submitted};
}

static bool is_reached(const void *argument) {
  const point *at = argument;
  return at->stream->queue.finished >= at->position;
}

/* After a fault the driver answers every question with it, even about work that had finished. */
static CUresult wait_for(point at) {
  model_wait(is_reached, &at);
  return at.stream->handle.context->fault;
}

static CUresult poll_for(point at) {
  bool reached = model_poll(is_reached, &at);
  CUDA_TRY(at.stream->handle.context->fault);
  return reached ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

typedef struct dependence {
  model_operation operation;
  point after;
} dependence;

static bool dependence_is_met(const model_operation *operation) {
  return is_reached(&((const dependence *)operation)->after);
}

static void order_after(CUstream stream, point after) {
  if (is_reached(&after))
    return;
  dependence *made = model_new(sizeof *made);
  *made = (dependence){{.ready = dependence_is_met}, after};
  model_submit(&stream->queue, &made->operation);
}

static void order_with_null_stream(CUstream stream) {
  CUcontext context = stream->handle.context;
  if (stream->follows_null_stream)
    order_after(stream, tail_of(context->null_stream));
  if (stream != context->null_stream)
    return;
  CUstream other;
  LIST_FOREACH (other, &context->streams, link)
    if (other->follows_null_stream)
      order_after(stream, tail_of(other));
}

CUstream stream_resolve(CUstream stream, CUcontext context, const char *call) {
  if (!stream || stream == CU_STREAM_LEGACY)
    return current_context(call)->null_stream;
  handle_check(stream, HANDLE_STREAM, context, call);
  return stream;
}

void stream_make_room(CUstream stream) {
  uint64_t submitted = stream->queue.submitted;
  if (submitted - stream->queue.finished >= QUEUE_DEPTH)
    wait_for((point){stream, submitted - QUEUE_DEPTH + QUEUE_DEPTH / 8});
}

void stream_submit(CUstream stream, model_operation *operation) {
  order_with_null_stream(stream);
  model_submit(&stream->queue, operation);
}

CUresult stream_drain(CUstream stream) {
  return wait_for(tail_of(stream));
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
  CONTEXT_CALL();
  CUstream stream = *phStream = handle_new(sizeof *stream, HANDLE_STREAM, context);
  stream->follows_null_stream = !(Flags & CU_STREAM_NON_BLOCKING);
  LIST_INSERT_HEAD(&context->streams, stream, link);
  model_note(EVENT_CREATE, "stream");
  return CUDA_SUCCESS;
}

/* A priority is a hint that orders nothing, so it is only logged. */
CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority) {
  CUresult result = cuStreamCreate(phStream, flags);
  MODEL_LOCKED();
  if (result == CUDA_SUCCESS && priority < 0) {
    (*phStream)->has_priority = true;
    model_note(EVENT_CREATE, "priority");
  }
  return result;
}

CUresult cuStreamDestroy(CUstream hStream) {
  DRIVER_CALL();
  handle_check(hStream, HANDLE_STREAM, NULL, __func__);
  hStream->handle.kind = HANDLE_DESTROYED;
  model_note(EVENT_DESTROY, "stream");
  if (hStream->has_priority)
    model_note(EVENT_DESTROY, "priority");
  return hStream->handle.context->fault;
}

CUresult cuStreamSynchronize(CUstream hStream) {
  DRIVER_CALL();
  CUstream stream = stream_resolve(hStream, NULL, __func__);
  model_note(EVENT_WAIT, "queue=%u", stream->queue.id);
  order_with_null_stream(stream);
  return stream_drain(stream);
}

CUresult cuStreamQuery(CUstream hStream) {
  DRIVER_CALL();
  CUstream stream = stream_resolve(hStream, NULL, __func__);
  model_note(EVENT_POLL, "queue=%u", stream->queue.id);
  return poll_for(tail_of(stream));
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
  CONTEXT_CALL();
  CUevent event = *phEvent = handle_new(sizeof *event, HANDLE_EVENT, context);
  event->timed = !(Flags & CU_EVENT_DISABLE_TIMING);
  model_note(EVENT_CREATE, "event");
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
  DRIVER_CALL();
  handle_check(hEvent, HANDLE_EVENT, NULL, __func__);
  hEvent->handle.kind = HANDLE_DESTROYED;
  model_note(EVENT_DESTROY, "event");
  return hEvent->handle.context->fault;
}

#undef cuEventDestroy
MODEL_EXPORT __typeof__(cuEventDestroy_v2) cuEventDestroy
    __attribute__((alias("cuEventDestroy_v2")));

typedef struct timestamp {
  model_operation operation;
  CUevent event;
} timestamp;

static void stamp(model_operation *operation) {
  ((timestamp *)operation)->event->time = model_now();
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  DRIVER_CALL();
  CUstream stream = stream_resolve(hStream, NULL, __func__);
  handle_check(hEvent, HANDLE_EVENT, stream->handle.context, __func__);
  CUDA_TRY(stream->handle.context->fault);
  order_with_null_stream(stream);
  if (hEvent->timed) {
    timestamp *made = model_new(sizeof *made);
    *made = (timestamp){{.finish = stamp}, hEvent};
    model_submit(&stream->queue, &made->operation);
  }
  hEvent->record = tail_of(stream);
  model_note(EVENT_RECORD, "queue=%u", stream->queue.id);
  return CUDA_SUCCESS;
}

/* The driver counts an event that was never recorded as complete, and the edge vanishes. */
static point record_of(CUevent event, const char *call) {
  handle_check(event, HANDLE_EVENT, NULL, call);
  MODEL_REQUIRE(event->record.stream, "%s: the event has never been recorded", call);
  return event->record;
}

CUresult cuEventQuery(CUevent hEvent) {
  DRIVER_CALL();
  point record = record_of(hEvent, __func__);
  model_note(EVENT_POLL, "queue=%u", record.stream->queue.id);
  return poll_for(record);
}

CUresult cuEventSynchronize(CUevent hEvent) {
  DRIVER_CALL();
  point record = record_of(hEvent, __func__);
  model_note(EVENT_WAIT, "queue=%u", record.stream->queue.id);
  return wait_for(record);
}

#undef cuEventElapsedTime
MODEL_EXPORT __typeof__(CUresult(float *, CUevent, CUevent)) cuEventElapsedTime_v2;
CUresult cuEventElapsedTime_v2(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  DRIVER_CALL();
  point start = record_of(hStart, __func__), end = record_of(hEnd, __func__);
  MODEL_REQUIRE(hStart->timed && hEnd->timed, "%s: an event has timing disabled", __func__);
  if (!is_reached(&start) || !is_reached(&end))
    return CUDA_ERROR_NOT_READY;
  *pMilliseconds = (float)(hEnd->time - hStart->time) / 1e6F;
  return CUDA_SUCCESS;
}
MODEL_EXPORT __typeof__(cuEventElapsedTime_v2) cuEventElapsedTime
    __attribute__((alias("cuEventElapsedTime_v2")));

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  DRIVER_CALL();
  MODEL_REQUIRE(!Flags, "%s: flags are not modelled", __func__);
  CUstream stream = stream_resolve(hStream, NULL, __func__);
  point record = record_of(hEvent, __func__);
  CUDA_TRY(stream->handle.context->fault);
  order_after(stream, record);
  model_note(EVENT_ORDER, "queue=%u after=%u", stream->queue.id, record.stream->queue.id);
  return CUDA_SUCCESS;
}

typedef struct host_call {
  model_operation operation;
  CUstream stream;
  CUhostFn function;         /* is not called after a fault */
  CUstreamCallback callback; /* is */
  void *data;
} host_call;

static void call_host(model_operation *operation) {
  host_call *call = (host_call *)operation;
  CUresult fault = call->stream->handle.context->fault;
  if (call->callback)
    call->callback(call->stream, fault, call->data);
  else if (!fault)
    call->function(call->data);
}

static CUresult queue_host_call(host_call call, const char *name) {
  DRIVER_CALL();
  call.stream = stream_resolve(call.stream, NULL, name);
  CUDA_TRY(call.stream->handle.context->fault);
  call.operation.run = call_host;
  host_call *made = model_new(sizeof *made);
  *made = call;
  stream_submit(call.stream, &made->operation);
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
  return queue_host_call((host_call){.stream = hStream, .function = fn, .data = userData},
                         __func__);
}

CUresult cuStreamAddCallback(CUstream hStream, CUstreamCallback callback, void *userData,
                             unsigned flags) {
  MODEL_REQUIRE(!flags, "%s: the flags must be 0", __func__);
  return queue_host_call((host_call){.stream = hStream, .callback = callback, .data = userData},
                         __func__);
}
