/* A small OMPT tool that checks the device callbacks. TOOL_EMI=0 or 1 starts it, in a child. */
#include "child.h"
#include "steps.h"

#include <omp-tools.h>

enum { REGIONS = 64, KINDS = 16, WORDS = 37, NOWAIT_BIT = 8, ASYNC_BIT = 16, TEAMS = 2 };

/* Callbacks come from any thread. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  ompt_id_t id;
  bool ended;
} regions[REGIONS];
static struct counts {
  int regions[KINDS], data_operations[KINDS], submits, open_regions, open_operations;
} seen;
static int region_count, initialized, loaded;
static ompt_id_t last_id;
static unsigned data[WORDS];

static bool *end_mark_of(ompt_id_t id) {
  for (int i = 0; i < region_count; i++)
    if (regions[i].id == id)
      return &regions[i].ended;
  return NULL;
}

static void check_is_open(ompt_id_t id) {
  const bool *ended = end_mark_of(id);
  CHECK(ended && !*ended);
}

static void on_initialize(int device, const char *type, ompt_device_t *handle,
                          ompt_function_lookup_t lookup, const char *documentation) {
  (void)handle, (void)lookup, (void)documentation;
  CHECK(type && type[0]);
  initialized += device == 0;
}

static void on_load(int device, const char *file, int64_t offset, void *address_in_file,
                    size_t bytes, void *host_address, void *device_address, uint64_t module) {
  (void)file, (void)offset, (void)address_in_file, (void)device_address, (void)module;
  CHECK(device == 0 && initialized == 1 && bytes > 0 && host_address);
  loaded++;
}

static void on_finalize(int device) {
  if (device == 0) {
    puts("device 0 finalized");
    fflush(stdout);
  }
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_id_t id, const void *code) {
  (void)code;
  pthread_mutex_lock(&lock);
  CHECK(device == 0 && task);
  if (endpoint == ompt_scope_begin && CHECK(!end_mark_of(id) && region_count < REGIONS)) {
    regions[region_count++].id = id;
    seen.regions[kind % KINDS]++;
    seen.open_regions++;
  } else if (endpoint == ompt_scope_end && CHECK(end_mark_of(id))) {
    check_is_open(id);
    *end_mark_of(id) = true;
    seen.open_regions--;
  }
  pthread_mutex_unlock(&lock);
}

static void on_data_operation(ompt_id_t region, ompt_id_t operation, ompt_target_data_op_t type,
                              void *source, int source_device, void *destination,
                              int destination_device, size_t bytes, const void *code) {
  const int host = omp_get_initial_device(), kind = type & ~ASYNC_BIT;
  (void)operation, (void)code;
  pthread_mutex_lock(&lock);
  check_is_open(region);
  seen.data_operations[kind % KINDS]++;
  if (kind == ompt_target_data_alloc || kind == ompt_target_data_transfer_to_device)
    CHECK(source == data && source_device == host && destination_device == 0);
  if (kind == ompt_target_data_transfer_from_device)
    CHECK(destination == data && source_device == 0 && destination_device == host);
  if (kind != ompt_target_data_delete)
    CHECK_EQ(bytes, sizeof data);
  pthread_mutex_unlock(&lock);
}

static void on_submit(ompt_id_t region, ompt_id_t operation, unsigned teams) {
  (void)operation;
  pthread_mutex_lock(&lock);
  check_is_open(region);
  CHECK(teams == TEAMS && loaded == 1);
  seen.submits++;
  pthread_mutex_unlock(&lock);
}

/* With the _emi callbacks the tool chooses the ids, and the runtime must hand them back. */
static ompt_id_t new_id(void) {
  return __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *region,
                          const void *code) {
  (void)target_task;
  if (endpoint == ompt_scope_begin)
    region->value = new_id();
  on_target(kind, endpoint, device, task, region->value, code);
}

/* Returns whether the operation ends here. */
static bool track_operation(ompt_scope_endpoint_t endpoint, ompt_id_t *operation) {
  enum { MARK = 0x5eed };
  if (endpoint & ompt_scope_begin) {
    *operation = MARK;
    __atomic_fetch_add(&seen.open_operations, 1, __ATOMIC_RELAXED);
  }
  if (endpoint & ompt_scope_end) {
    CHECK_EQ(*operation, MARK);
    __atomic_fetch_sub(&seen.open_operations, 1, __ATOMIC_RELAXED);
  }
  return endpoint & ompt_scope_end;
}

static void on_data_operation_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task,
                                  ompt_data_t *region, ompt_id_t *operation,
                                  ompt_target_data_op_t type, void *source, int source_device,
                                  void *destination, int destination_device, size_t bytes,
                                  const void *code) {
  (void)target_task;
  if (track_operation(endpoint, operation))
    on_data_operation(region->value, *operation, type, source, source_device, destination,
                      destination_device, bytes, code);
}

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_id_t *operation,
                          unsigned teams) {
  if (track_operation(endpoint, operation))
    on_submit(region->value, *operation, teams);
}

static int start_tool(ompt_function_lookup_t lookup, int host, ompt_data_t *tool) {
  const ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  (void)host, (void)tool;
  set(ompt_callback_device_initialize, (ompt_callback_t)on_initialize);
  set(ompt_callback_device_load, (ompt_callback_t)on_load);
  set(ompt_callback_device_finalize, (ompt_callback_t)on_finalize);
  if (number_from_environment("TOOL_EMI", 0)) {
    set(ompt_callback_target_emi, (ompt_callback_t)on_target_emi);
    set(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data_operation_emi);
    set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit_emi);
  } else {
    set(ompt_callback_target, (ompt_callback_t)on_target);
    set(ompt_callback_target_data_op, (ompt_callback_t)on_data_operation);
    set(ompt_callback_target_submit, (ompt_callback_t)on_submit);
  }
  return 1;
}

static void stop_tool(ompt_data_t *tool) {
  (void)tool;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {start_tool, stop_tool, {0}};
  (void)version, (void)runtime;
  return getenv("TOOL_EMI") ? &tool : NULL;
}

/* Both children map the data twice: once with data constructs and once on a kernel. */
static void check_counts(int nowait) {
  CHECK(initialized == 1 && loaded == 1 && seen.open_regions == 0 && seen.open_operations == 0);
  CHECK_EQ(seen.regions[ompt_target | nowait], 2);
  CHECK_EQ(seen.regions[ompt_target_enter_data | nowait], 1);
  CHECK_EQ(seen.regions[ompt_target_update | nowait], 1);
  CHECK_EQ(seen.regions[ompt_target_exit_data | nowait], 1);
  CHECK_EQ(seen.submits, 2);
  CHECK_EQ(seen.data_operations[ompt_target_data_alloc], 2);
  CHECK_EQ(seen.data_operations[ompt_target_data_transfer_to_device], 2);
  CHECK_EQ(seen.data_operations[ompt_target_data_transfer_from_device], 2);
  CHECK_EQ(seen.data_operations[ompt_target_data_delete], 2);
  CHECK_EQ(data[0], after_steps(2));
  memset(&seen, 0, sizeof seen);
  data[0] = 0;
}

CHILD(blocking_operations) {
  for (int round = 0; round < 4; round++) {
#pragma omp target enter data map(to : data)
    for (unsigned key = 1; key <= 2; key++) {
#pragma omp target teams num_teams(TEAMS) map(data)
      if (omp_get_team_num() == 0)
        data[0] = step(data[0], key);
      if (key == 1) {
#pragma omp target update from(data)
#pragma omp target exit data map(release : data)
      }
    }
    check_counts(0);
  }
}

CHILD(deferred_operations) {
  for (int round = 0; round < 8; round++) {
    const int delay = round < 2 ? SLOW : SHORT;
#pragma omp target enter data map(to : data) nowait depend(inout : data)
    for (unsigned key = 1; key <= 2; key++) {
#pragma omp target teams num_teams(TEAMS) map(data) nowait depend(inout : data)
      if (omp_get_team_num() == 0)
        slow_step(data, key, delay);
      if (key == 1) {
#pragma omp target update from(data) nowait depend(inout : data)
#pragma omp target exit data map(release : data) nowait depend(inout : data)
      }
    }
#pragma omp taskwait
    check_counts(NOWAIT_BIT);
  }
}

static void check_tool(const char *child, const char *setting) {
  struct outcome outcome;
  RUN_CHILD(&outcome, child, setting, "OMP_DEFAULT_DEVICE=0", "OMP_TOOL=enabled");
  if (!CHECK_EQ(outcome.status, 0) || !CHECK(strcmp(outcome.out, "device 0 finalized\n") == 0))
    show_outcome(&outcome);
}

CASE(plain_callbacks_of_blocking_operations) {
  check_tool("blocking_operations", "TOOL_EMI=0");
}

CASE(plain_callbacks_of_deferred_operations) {
  check_tool("deferred_operations", "TOOL_EMI=0");
}

CASE(emi_callbacks_of_blocking_operations) {
  check_tool("blocking_operations", "TOOL_EMI=1");
}

CASE(emi_callbacks_of_deferred_operations) {
  check_tool("deferred_operations", "TOOL_EMI=1");
}
