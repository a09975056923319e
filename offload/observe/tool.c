/* OMPT's device callbacks. They run on the thread that issues the operation. A step's begin and end
 * follow each other at once, for the host does not wait for single steps. */
#include "observe/observe.h"

#include "base/llvm.h"
#include "device/numbers.h"

bool tool_is_active;

static struct {
#define MEMBER(name, number, ...) void (*name)(__VA_ARGS__); /* NOLINT */
  OMPT_DEVICE_CALLBACKS(MEMBER)
#undef MEMBER
  ompt_data *(*task_data)(void);
} tool;

static int initialize(ompt_lookup lookup, int initial_device, ompt_data *data) {
  (void)initial_device, (void)data;
  int (*get_callback)(int, ompt_function *) = (__typeof__(get_callback))lookup("ompt_get_callback");
  tool.task_data = (__typeof__(tool.task_data))lookup("ompt_get_task_data");
  if (!get_callback || !tool.task_data)
    return 0;
  ompt_function found;
#define FETCH(name, number, ...)                                                                   \
  if (get_callback(number, &found))                                                                \
    tool.name = (__typeof__(tool.name))found;
  OMPT_DEVICE_CALLBACKS(FETCH)
#undef FETCH
  tool_is_active = true;
  return 1;
}

static void finalize(ompt_data *data) {
  (void)data;
  tool_is_active = false;
}

void observe_connect_tool(void) {
  static ompt_connection connection;
  if (connection.initialize || !llvm.connect_tool)
    return;
  connection = (ompt_connection){initialize, finalize, 0};
  llvm.connect_tool(&connection);
}

uint64_t tool_task_data(void) {
  llvm.thread(&nowhere); /* a new thread gets its initial task */
  const ompt_data *data = tool.task_data();
  return data ? *data : 0;
}

static ompt_id next_id(void) {
  static _Atomic ompt_id last;
  return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

struct data_op {
  enum ompt_data_op type;
  const void *from, *to;
  int from_device, to_device;
  size_t bytes;
};

static void announce(plan *planned, struct data_op op, const void *caller) {
  ompt_data outside_region[2] = {0};
  ompt_data *target_task = planned ? &planned->tool.target_task : &outside_region[0];
  ompt_data *target = planned ? &planned->tool.target : &outside_region[1];
  ompt_id id = 0;
  if (tool.data_op_emi)
    for (int endpoint = OMPT_BEGIN; endpoint <= OMPT_END; endpoint++)
      tool.data_op_emi(endpoint, target_task, target, &id, op.type, (void *)op.from, op.from_device,
                       (void *)op.to, op.to_device, op.bytes, caller);
  else if (tool.data_op)
    tool.data_op(planned ? planned->tool.id : 0, next_id(), op.type, (void *)op.from,
                 op.from_device, (void *)op.to, op.to_device, op.bytes, caller);
}

static struct data_op data_op(enum ompt_data_op type, const struct device *device, const void *host,
                              const void *on_device, size_t bytes) {
  int number = device->descriptor.number, host_number = devices_count();
  if (type == OMPT_DELETE)
    return (struct data_op){type, on_device, NULL, number, -1, bytes};
  if (type == OMPT_FROM_DEVICE)
    return (struct data_op){type, on_device, host, number, host_number, bytes};
  return (struct data_op){type, host, on_device, host_number, number, bytes};
}

void tool_memory_routine(enum ompt_data_op type, const struct device *device, const void *host,
                         const void *on_device, size_t bytes, const void *caller) {
  if (tool_is_active)
    announce(NULL, data_op(type, device, host, on_device, bytes), caller);
}

static void announce_each(plan *planned, const transfers *list, enum ompt_data_op type) {
  const operation *op = planned->operation;
  VECTOR_FOREACH (each, list) {
    const char *host = each->literal ? planned->literals.items + (size_t)each->host : each->host;
    struct data_op announced = data_op(type, op->device, host, each->device, each->bytes);
    if (list == &planned->across)
      announced.from_device = op->box.from_device->descriptor.number;
    announce(planned, announced, op->construct.caller);
  }
}

static void announce_region(plan *planned, enum ompt_endpoint endpoint) {
  const operation *op = planned->operation;
  if (!operation_has_maps(op))
    return;
  _Static_assert(OMPT_UPDATE - OMPT_TARGET == CONSTRUCT_UPDATE - CONSTRUCT_TARGET, "same order");
  int kind = OMPT_TARGET + (int)op->construct.kind + (op->deferred ? OMPT_NOWAIT : 0);
  int number = op->device->descriptor.number;
  /* The task that met a deferred construct may have ended. */
  ompt_data *task = op->deferred ? &planned->tool.task : tool.task_data();
  if (tool.target_emi)
    tool.target_emi(kind, endpoint, number, task, &planned->tool.target_task, &planned->tool.target,
                    op->construct.caller);
  else if (tool.target)
    tool.target(kind, endpoint, number, task, planned->tool.id, op->construct.caller);
}

static void announce_launch(plan *planned) {
  const sluice_launch *launch = &planned->operation->launch;
  unsigned teams = launch->has_teams ? launch->teams[0] : 1;
  ompt_id id = 0;
  if (tool.submit_emi)
    for (int endpoint = OMPT_BEGIN; endpoint <= OMPT_END; endpoint++)
      tool.submit_emi(endpoint, &planned->tool.target, &id, teams);
  else if (tool.submit)
    tool.submit(planned->tool.id, next_id(), teams);
}

void tool_start(plan *planned) {
  const operation *op = planned->operation;
  if (op->is_internal)
    return;
  planned->tool = (__typeof__(planned->tool)){.task = op->construct.tool_task,
                                              .id = operation_has_maps(op) ? next_id() : 0};
  announce_region(planned, OMPT_BEGIN);
  announce_each(planned, &planned->created, OMPT_ALLOC);
  announce_each(planned, &planned->inbound, OMPT_TO_DEVICE);
  announce_each(planned, &planned->across, OMPT_FROM_DEVICE);
  if (op->construct.kind == CONSTRUCT_TARGET)
    announce_launch(planned);
}

void tool_finish(plan *planned) {
  if (planned->operation->is_internal)
    return;
  announce_each(planned, &planned->outbound, OMPT_FROM_DEVICE);
  announce_each(planned, &planned->ended, OMPT_DELETE);
  announce_region(planned, OMPT_END);
}

void observe_device_opened(struct device *device) {
  if (tool_is_active && !device->known_to_tool && tool.device_initialize)
    tool.device_initialize(device->descriptor.number, device->info.architecture, device, NULL,
                           NULL);
  device->known_to_tool = true;
}

void observe_device_closed(struct device *device) {
  if (tool_is_active && device->known_to_tool && tool.device_finalize)
    tool.device_finalize(device->descriptor.number);
  device->known_to_tool = false;
}

void observe_image_loaded(const struct device *device, sluice_image image) {
  if (tool_is_active && tool.device_load)
    tool.device_load(device->descriptor.number, NULL, -1, NULL, image.size, (void *)image.bytes,
                     NULL, (uintptr_t)image.bytes);
}

void observe_image_unloaded(const struct device *device, sluice_image image) {
  if (tool_is_active && tool.device_unload)
    tool.device_unload(device->descriptor.number, (uintptr_t)image.bytes);
}
