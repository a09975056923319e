/* omp_target_memcpy, _rect and memset, blocking and asynchronous. */
#include "kmp/front.h"
#include "sched/failure.h"
#include "sched/issue.h"
#include "tgt/constructs.h"
#include "tgt/routines.h"

#include <sys/param.h>

/* A null device is the host. */
struct request {
  construct construct;
  struct device *to_device, *from_device;
  struct box box;
  struct axis axes[MOST_AXES];
};

/* Returns false if no single device can do it. */
static bool as_operation(const struct request *request, operation *op) {
  struct device *to = request->to_device, *from = request->from_device;
  op->construct = request->construct;
  op->deferred = op->is_internal = false;
  op->reductions = 0;
  op->device = to ? to : from;
  op->box = request->box;
  op->box.axes = request->axes;
  op->box.from_device = from;
  op->box.direction = !to ? SLUICE_TO_HOST : from ? SLUICE_DEVICE_TO_DEVICE : SLUICE_TO_DEVICE;
  return op->device && (!to || !from || to->plugin == from->plugin);
}

static sluice_status relay(const operation *whole, char *to, const char *from) {
  size_t bytes = whole->box.run_bytes, piece = MIN(bytes, (size_t)8 << 20);
  char *buffer = malloc(piece);
  if (!buffer)
    return fail(SLUICE_NO_MEMORY, "out of host memory");
  operation out = {.construct = whole->construct, .device = whole->box.from_device}, in = out;
  in.device = whole->device;
  sluice_status status = SLUICE_OK;
  for (size_t done = 0; done < bytes && !status; done += piece) {
    piece = MIN(piece, bytes - done);
    out.box = (struct box){SLUICE_TO_HOST, buffer, from + done, .run_bytes = piece};
    in.box = (struct box){SLUICE_TO_DEVICE, to + done, buffer, .run_bytes = piece};
    status = issue_blocking(&out);
    status = status ? status : issue_blocking(&in);
  }
  free(buffer);
  return status;
}

static sluice_status perform(const struct request *request) {
  SERVING(&request->construct);
  operation op;
  if (as_operation(request, &op))
    return op.box.run_bytes ? issue_blocking(&op) : SLUICE_OK;
  for (box_walk walk = box_first(&op.box); walk.to; box_advance(&op.box, &walk)) {
    if (op.device)
      SLUICE_TRY(relay(&op, walk.to, walk.from));
    else if (walk.from)
      memmove(walk.to, walk.from, op.box.run_bytes);
    else
      memset(walk.to, op.box.value, op.box.run_bytes);
  }
  return SLUICE_OK;
}

struct copy_task {
  kmp_task task;
  struct request request;
};

static int32_t run_copy_task(int32_t gtid, kmp_task *task) {
  (void)gtid;
  const struct request *request = &((struct copy_task *)task)->request;
  if (perform(request))
    construct_failed(&request->construct);
  return 0;
}

/* A depend object points at its dependences. The element before them holds their number. */
static void defer(const struct request *request, int object_count, depgraph_dependence **objects) {
  SERVING(&request->construct);
  size_t count = 0;
  for (int i = 0; i < object_count; i++)
    count += objects[i][-1].address;
  depgraph_dependence few[8];
  depgraph_dependence *list = count > COUNT_OF(few) ? heap_zeroed(count * sizeof *list) : few;
  depgraph_dependence *end = list;
  for (int i = 0; i < object_count; i++)
    end = mempcpy(end, objects[i], objects[i][-1].address * sizeof *end);

  int32_t gtid = llvm.thread(&nowhere);
  struct frame *frame = frame_current(gtid);
  operation op;
  if (frame && as_operation(request, &op)) {
    deferral_submit(&(struct deferral){gtid, frame, op.device, {list, count}, false}, &op);
  } else {
    kmp_task *task =
        front_task_alloc(&nowhere, gtid, KMP_TASK_TIED, sizeof(struct copy_task), 0, run_copy_task);
    ((struct copy_task *)task)->request = *request;
    front_task_with_deps(&nowhere, gtid, task, (int32_t)count, list, 0, NULL);
  }
  if (list != few)
    free(list);
}

static sluice_status begin_request(struct request *request, const char *routine, construct copy,
                                   void *to, int to_number, const void *from, int from_number) {
  request->construct = copy;
  request->construct.name = routine;
  request->box = (struct box){.to = to, .from = from};
  SLUICE_TRY(routine_device(routine, to_number, &request->to_device));
  SLUICE_TRY(routine_device(routine, from_number, &request->from_device));
  return to && from ? SLUICE_OK : fail(SLUICE_INVALID, "a pointer is null");
}

#define BEGIN_REQUEST(request, ...)                                                                \
  begin_request(request, __func__, CONSTRUCT(CONSTRUCT_COPY, NULL), __VA_ARGS__)

static void set_run(struct request *request, size_t bytes, size_t to_offset, size_t from_offset) {
  request->box.to += to_offset;
  request->box.from += from_offset;
  request->box.run_bytes = bytes;
}

int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset,
                      size_t from_offset, int to_number, int from_number) {
  struct request request;
  if (!bytes)
    return 0;
  if (routine_outcome(__func__, BEGIN_REQUEST(&request, to, to_number, from, from_number)))
    return -1;
  set_run(&request, bytes, to_offset, from_offset);
  return routine_outcome(__func__, perform(&request));
}

int omp_target_memcpy_async(void *to, const void *from, size_t bytes, size_t to_offset,
                            size_t from_offset, int to_number, int from_number, int object_count,
                            depgraph_dependence **objects) {
  struct request request;
  if (routine_outcome(__func__, BEGIN_REQUEST(&request, to, to_number, from, from_number)))
    return -1;
  set_run(&request, bytes, to_offset, from_offset);
  defer(&request, object_count, objects);
  return 0;
}

#define RECTANGLE                                                                                  \
  size_t element_bytes, int rank, const size_t *volume, const size_t *to_offsets,                  \
      const size_t *from_offsets, const size_t *to_extents, const size_t *from_extents
#define RECTANGLE_ARGUMENTS                                                                        \
  element_bytes, rank, volume, to_offsets, from_offsets, to_extents, from_extents

static sluice_status set_rectangle(struct request *request, RECTANGLE) {
  if (rank < 1 || rank > MOST_AXES)
    return fail(SLUICE_INVALID, "it has %d dimensions, but must have 1 to %d", rank, MOST_AXES);
  if (!element_bytes || !volume || !to_offsets || !from_offsets || !to_extents || !from_extents)
    return fail(SLUICE_INVALID, "the element size is 0 or an array is null");
  size_t to_stride = element_bytes, from_stride = element_bytes;
  size_t to_offset = 0, from_offset = 0, run_bytes = element_bytes * volume[rank - 1];
  for (int i = rank - 1; i >= 0; i--) {
    request->axes[i] = (struct axis){volume[i], to_stride, from_stride};
    to_offset += to_offsets[i] * to_stride;
    from_offset += from_offsets[i] * from_stride;
    to_stride *= to_extents[i];
    from_stride *= from_extents[i];
    run_bytes = volume[i] ? run_bytes : 0;
  }
  request->box.rank = run_bytes ? rank - 1 : 0;
  set_run(request, run_bytes, to_offset, from_offset);
  return SLUICE_OK;
}

int omp_target_memcpy_rect(void *to, const void *from, RECTANGLE, int to_number, int from_number) {
  struct request request;
  if (!to && !from)
    return MOST_AXES;
  sluice_status status = BEGIN_REQUEST(&request, to, to_number, from, from_number);
  status = status ? status : set_rectangle(&request, RECTANGLE_ARGUMENTS);
  return routine_outcome(__func__, status ? status : perform(&request));
}

int omp_target_memcpy_rect_async(void *to, const void *from, RECTANGLE, int to_number,
                                 int from_number, int object_count, depgraph_dependence **objects) {
  struct request request;
  if (!to && !from)
    return MOST_AXES;
  sluice_status status = BEGIN_REQUEST(&request, to, to_number, from, from_number);
  status = status ? status : set_rectangle(&request, RECTANGLE_ARGUMENTS);
  if (!status)
    defer(&request, object_count, objects);
  return routine_outcome(__func__, status);
}

static void set_fill(struct request *request, int value, size_t bytes) {
  request->box.from = NULL;
  request->box.value = (unsigned char)value;
  request->box.run_bytes = bytes;
}

void *omp_target_memset(void *to, int value, size_t bytes, int number) {
  struct request request;
  if (to && !routine_outcome(__func__, BEGIN_REQUEST(&request, to, number, to, -1))) {
    set_fill(&request, value, bytes);
    if (perform(&request)) /* it has no error value */
      construct_failed(&request.construct);
  }
  return to;
}

void *omp_target_memset_async(void *to, int value, size_t bytes, int number, int object_count,
                              depgraph_dependence **objects) {
  struct request request;
  if (to && !routine_outcome(__func__, BEGIN_REQUEST(&request, to, number, to, -1))) {
    set_fill(&request, value, bytes);
    defer(&request, object_count, objects);
  }
  return to;
}
