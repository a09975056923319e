/* The interop construct. A targetsync object owns a stream. Each init, use and destroy takes one
 * position on it, as an operation in the graph: the stream waits there for the predecessors, and
 * successors wait for that position and so for the foreign work before it. */
#include "tgt/interop.h"

#include "base/lock.h"
#include "kmp/front.h"
#include "sched/failure.h"
#include "sched/issue.h"
#include "tgt/constructs.h"

struct clauses {
  const kmp_ident *where;
  int32_t gtid;
  depgraph_dependences dependences;
  bool nowait;
};

static void take_position(struct interop *object, const struct clauses *clauses) {
  bool has_stream = object && object->stream;
  operation op = {.construct = {.kind = CONSTRUCT_INTEROP, .where = clauses->where}};
  SERVING(&op.construct);
  struct frame *frame = frame_current(clauses->gtid);
  if (has_stream) {
    op.device = object->device;
    op.stream = object->stream;
  }
  if (has_stream && frame && clauses->nowait && !object->completions.count) {
    deferral_issue(&(struct deferral){clauses->gtid, frame, op.device, clauses->dependences, false},
                   &op);
    return;
  }
  front_wait_deps(&nowhere, clauses->gtid, (int32_t)clauses->dependences.count,
                  (depgraph_dependence *)clauses->dependences.items, 0, NULL);
  if (has_stream && issue_blocking(&op))
    construct_failed(&op.construct);
  if (!object)
    return;
  VECTOR_FOREACH (completion, &object->completions)
    completion->function(completion->argument);
  object->completions.count = 0;
}

static sluice_status take_stream(struct device *device, struct stream **stream) {
  sluice_status status = SLUICE_OK;
  lock(&device->lock);
  if (device->spare_interop_streams.count)
    *stream = device->spare_interop_streams.items[--device->spare_interop_streams.count];
  else if (!(status = stream_create(device, SLUICE_STREAM_COMPUTE, stream)))
    (*stream)->is_foreign = true;
  unlock(&device->lock);
  return status;
}

static struct interop *init(int64_t device_number, bool targetsync, const struct clauses *clauses) {
  construct wanting = {.kind = CONSTRUCT_INTEROP, .where = clauses->where};
  SERVING(&wanting);
  struct device *device = construct_device(&wanting, device_number);
  struct interop *object = device ? heap_zeroed(sizeof *object) : NULL;
  if (object) {
    object->device = device;
    device->interop_objects++;
    if (targetsync && take_stream(device, &object->stream))
      construct_failed(&wanting);
    sluice_stream *native = targetsync ? object->stream->native : NULL;
    object->handles.stream = native; /* a device without a driver has only the plugin's */
    if (device->plugin->native_handles)
      device->plugin->native_handles(device->native, native, &object->handles);
  }
  take_position(object, clauses);
  return object;
}

static void destroy(struct interop *object, const struct clauses *clauses) {
  take_position(object, clauses);
  if (!object)
    return;
  if (object->stream) {
    lock(&object->device->lock);
    *VECTOR_PUSH(&object->device->spare_interop_streams) = object->stream;
    unlock(&object->device->lock);
  }
  object->device->interop_objects--;
  free(object->completions.items);
  free(object);
}

#define CLAUSES int32_t device_number, int32_t count, depgraph_dependence *list, int32_t nowait
#define GIVEN_CLAUSES (&(struct clauses){where, gtid, {list, count}, nowait})

void __tgt_interop_init(const kmp_ident *where, int32_t gtid, struct interop **object, int32_t type,
                        CLAUSES) {
  enum { TARGETSYNC = 2 };
  *object = init(device_number, type == TARGETSYNC, GIVEN_CLAUSES);
}

void __tgt_interop_use(const kmp_ident *where, int32_t gtid, struct interop **object, CLAUSES) {
  (void)device_number;
  take_position(*object, GIVEN_CLAUSES);
}

void __tgt_interop_destroy(const kmp_ident *where, int32_t gtid, struct interop **object, CLAUSES) {
  (void)device_number;
  destroy(*object, GIVEN_CLAUSES);
  *object = NULL;
}

/* The OpenMP 6.0 forms. */

struct context {
  uint32_t version, flags;
  int32_t gtid;
};

struct dependence_lists {
  int32_t count, unaliased_count;
  depgraph_dependence *list, *unaliased;
};

static struct clauses unpack(const kmp_ident *where, const struct context *context,
                             const struct dependence_lists *lists) {
  enum { NOWAIT = 0x2 };
  struct clauses clauses = {
      where, llvm.thread(&nowhere), {0}, context && (context->flags & NOWAIT)};
  if (lists) {
    clauses.dependences = (depgraph_dependences){lists->list, lists->count};
    front_wait_deps(&nowhere, clauses.gtid, lists->unaliased_count, lists->unaliased, 0, NULL);
  }
  return clauses;
}

/* A device has one foreign runtime, so there is nothing to prefer. */
struct interop *__tgt_interop_get(const kmp_ident *where, int32_t type, int64_t device_number,
                                  int32_t preference_count, const void *preferences,
                                  const struct context *context,
                                  const struct dependence_lists *lists) {
  enum { TARGETSYNC = 1 };
  (void)preference_count, (void)preferences;
  struct clauses clauses = unpack(where, context, lists);
  return init(device_number, type == TARGETSYNC, &clauses);
}

int __tgt_interop_use60(const kmp_ident *where, struct interop *object,
                        const struct context *context, const struct dependence_lists *lists) {
  struct clauses clauses = unpack(where, context, lists);
  take_position(object, &clauses);
  return object ? 0 : -1;
}

int __tgt_interop_release(const kmp_ident *where, struct interop *object,
                          const struct context *context, const struct dependence_lists *lists) {
  struct clauses clauses = unpack(where, context, lists);
  int result = object ? 0 : -1;
  destroy(object, &clauses);
  return result;
}

/* It runs in the next use or destroy, which then waits for the stream. */
int ompx_interop_add_completion_callback(struct interop *object, void (*function)(void *),
                                         void *argument) {
  if (!object || !function)
    return -1;
  *VECTOR_PUSH(&object->completions) = (struct completion){function, argument};
  return 0;
}
