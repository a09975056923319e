/* The entry points of target, target data, enter data, exit data and update. */
#include "tgt/constructs.h"

#include "base/lock.h"
#include "registry/registry.h"
#include "sched/failure.h"
#include "sched/issue.h"
#include "sched/turns.h"
#include "tgt/sections.h"

static pthread_mutex_t said_lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(char *) said;

/* Another thread may have been adding to it. */
static void forget_after_fork(void) {
  said_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  said = (__typeof__(said)){0};
}

__attribute__((constructor)) static void watch_forks(void) {
  if (pthread_atfork(NULL, NULL, forget_after_fork))
    heap_exhausted();
}

static void warn_once(const construct *refused) {
  lock(&said_lock);
  bool is_new = true;
  VECTOR_FOREACH (cause, &said)
    is_new = is_new && strcmp(*cause, failure_cause()) != 0;
  if (is_new) {
    *VECTOR_PUSH(&said) = heap_checked(strdup(failure_cause()));
    report("%s: %s; running on the host instead", describe_construct(refused).text,
           failure_cause());
  }
  unlock(&said_lock);
}

static bool holds_program_data(struct device *device) {
  lock(&device->lock);
  bool holds = device_holds_program_data(device);
  unlock(&device->lock);
  return holds;
}

/* Returns only if the host may stand in. With data on the device it would compute on stale copies.
 */
static void refuse(const construct *refused, struct device *device) {
  if (registry_policy() == KMP_OFFLOAD_MANDATORY || (device && holds_program_data(device)))
    construct_failed(refused);
  warn_once(refused);
}

struct device *construct_device(const construct *wanting, int64_t number) {
  struct device *device;
  sluice_status status = registry_select(number, &device);
  if (!status)
    return device;
  if (number == TGT_INVALID_DEVICE)
    construct_failed(wanting);
  /* Having no device at all is either normal or has been reported. */
  if (status != SLUICE_NOT_FOUND || registry_policy() == KMP_OFFLOAD_MANDATORY)
    refuse(wanting, device);
  return NULL;
}

static void run(operation *op, const struct deferral *deferral) {
  if (deferral)
    deferral_submit(deferral, op);
  else if (issue_blocking(op))
    construct_failed(&op->construct);
}

static sluice_status describe_launch(operation *op, const void *region,
                                     const tgt_kernel_arguments *arguments) {
  sluice_launch *launch = &op->launch;
  SLUICE_TRY(registry_kernel(op->device, region, &launch->kernel, &op->construct.kernel_name));
  if (arguments->version < 1 || arguments->version > TGT_KERNEL_VERSION)
    return fail(SLUICE_UNSUPPORTED,
                "its kernel ABI version is %u, and Sluice knows 1 to %d; build the program with "
                "clang 19 to 22",
                arguments->version, TGT_KERNEL_VERSION);
  op->maps =
      (struct map_list){arguments->count, arguments->bases, arguments->begins,  arguments->sizes,
                        arguments->types, arguments->names, arguments->mappers, NULL};
  launch->without_environment = arguments->version < TGT_KERNEL_VERSION;
  launch->has_teams = arguments->teams[0] != (uint32_t)TGT_NO_TEAMS;
  memcpy(launch->teams, arguments->teams, sizeof launch->teams);
  memcpy(launch->threads, arguments->threads, sizeof launch->threads);
  launch->teams[0] = launch->has_teams ? launch->teams[0] : 0;
  launch->trip_count = arguments->trip_count;
  launch->dynamic_shared_bytes = arguments->dynamic_shared_bytes;
  return SLUICE_OK;
}

int construct_target(construct target, int64_t device_number, const void *region,
                     const tgt_kernel_arguments *arguments) {
  const struct deferral *deferral = deferral_take();
  operation op; /* not zeroed, which would cost as much as filling it in */
  op.construct = target;
  SERVING(&op.construct);
  op.deferred = op.is_internal = false;
  op.reductions = target_task_take_reductions();
  op.device = deferral ? deferral->device : construct_device(&target, device_number);
  if (!op.device)
    return -1;
  if (describe_launch(&op, region, arguments)) {
    refuse(&op.construct, op.device);
    if (deferral) {
      deferral_cancel(deferral);
      refuse(&op.construct, op.device); /* its predecessors may have mapped data */
    }
    return -1;
  }
  /* A clause may name part of an array, and the kernel copy all of it back. */
  for (uint32_t i = 0; op.reductions && i < op.maps.count; i++)
    if (op.maps.types[i] & TGT_MAP_FROM)
      op.reductions |= turnstile_of(op.maps.bases[i]);
  if (!deferral && (arguments->flags & TGT_KERNEL_NOWAIT))
    target_task_note_device_call();
  run(&op, deferral);
  return 0;
}

static bool has_sections(const operation *op) {
  for (uint32_t i = 0; op->construct.kind == CONSTRUCT_UPDATE && i < op->maps.count; i++)
    if (op->maps.types[i] & TGT_MAP_STRIDED)
      return true;
  return false;
}

static void run_with_sections(operation op, const struct deferral *deferral) {
  int64_t sizes[op.maps.count];
  for (uint32_t i = 0; i < op.maps.count; i++)
    sizes[i] = op.maps.types[i] & TGT_MAP_STRIDED
                   ? section_list_length(op.maps.begins[i], op.maps.sizes[i])
                   : op.maps.sizes[i];
  op.maps.sizes = sizes;
  run(&op, deferral);
}

void construct_data(construct data, int64_t device_number, struct map_list maps) {
  const struct deferral *deferral = deferral_take();
  operation op;
  op.construct = data;
  SERVING(&op.construct);
  op.deferred = op.is_internal = false;
  op.reductions = 0;
  op.maps = maps;
  op.device = deferral ? deferral->device : construct_device(&data, device_number);
  if (op.device && has_sections(&op))
    run_with_sections(op, deferral);
  else if (op.device)
    run(&op, deferral);
}

int __tgt_target_kernel(const kmp_ident *where, int64_t device_number, int32_t teams,
                        int32_t threads, const void *region, const tgt_kernel_arguments *given) {
  tgt_kernel_arguments upgraded;
  if (given->version == 1) { /* it ends after the trip count */
    upgraded = (tgt_kernel_arguments){.teams = {teams}, .threads = {threads}};
    given = memcpy(&upgraded, given, offsetof(tgt_kernel_arguments, flags));
  } else if (teams == TGT_NO_TEAMS && given->version <= TGT_KERNEL_VERSION &&
             given->teams[0] != (uint32_t)TGT_NO_TEAMS) {
    upgraded = *given;
    upgraded.teams[0] = TGT_NO_TEAMS;
    given = &upgraded;
  }
  return construct_target(CONSTRUCT(CONSTRUCT_TARGET, where), device_number, region, given);
}

/* The nowait forms end with two dependence lists, which are always empty. */
#define DATA_ENTRY_POINTS(name, kind)                                                              \
  void __tgt_target_data_##name##_mapper(const kmp_ident *where, int64_t device, int32_t count,    \
                                         void **bases, void **begins, int64_t *sizes,              \
                                         uint64_t *types, const char **names, void **mappers) {    \
    construct_data(CONSTRUCT(kind, where), device,                                                 \
                   (struct map_list){count, bases, begins, sizes, types, names, mappers, NULL});   \
  }                                                                                                \
  void __tgt_target_data_##name##_nowait_mapper(                                                   \
      const kmp_ident *where, int64_t device, int32_t count, void **bases, void **begins,          \
      int64_t *sizes, uint64_t *types, const char **names, void **mappers) {                       \
    target_task_note_device_call();                                                                \
    construct_data(CONSTRUCT(kind, where), device,                                                 \
                   (struct map_list){count, bases, begins, sizes, types, names, mappers, NULL});   \
  }

DATA_ENTRY_POINTS(begin, CONSTRUCT_ENTER_DATA)
DATA_ENTRY_POINTS(end, CONSTRUCT_EXIT_DATA)
DATA_ENTRY_POINTS(update, CONSTRUCT_UPDATE)

void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t bytes,
                                 uint64_t type, const char *name) {
  plan_push_component(handle, (struct item){.base = (uintptr_t)base,
                                            .begin = (uintptr_t)begin,
                                            .bytes = bytes,
                                            .type = type,
                                            .name = name});
}

/* A mapper adds this to the index of each member's parent. The planner asks only whether an item is
 * a member, and a true count would overflow that field in a long array. */
int64_t __tgt_mapper_num_components(void *handle) {
  (void)handle;
  return 0;
}
