/* The routines that allocate device memory, and those that ask about or change mappings. */
#include "base/lock.h"
#include "observe/observe.h"
#include "registry/registry.h"
#include "sched/shortage.h"
#include "tgt/routines.h"

int routine_outcome(const char *routine, sluice_status status) {
  if (status)
    report("%s: %s", routine, failure_cause());
  return status ? -1 : 0;
}

sluice_status routine_device(const char *routine, int number, struct device **device) {
  SERVING_OTHER(routine, NULL);
  sluice_status status = registry_device(number, device);
  if (status && (registry_policy() == KMP_OFFLOAD_MANDATORY || number == TGT_INVALID_DEVICE))
    report_fatal("%s: %s", routine, failure_cause());
  return status;
}

/* For routines that have nothing else to do on a failure. */
static bool has_device(const char *routine, int number, struct device **device) {
  return !routine_outcome(routine, routine_device(routine, number, device));
}

/* Under unified shared memory the host may use what these routines allocate on a GPU. */
static sluice_memory kind_on(const struct device *device, sluice_memory kind) {
  return kind == SLUICE_MEMORY_DEVICE && device->unified_memory && device->info.foreign_runtime
             ? SLUICE_MEMORY_SHARED
             : kind;
}

static void *allocate(const char *routine, sluice_memory kind, size_t bytes, int number,
                      const void *caller) {
  SERVING_OTHER(routine, NULL);
  struct device *device;
  if (!bytes || !has_device(routine, number, &device))
    return NULL;
  if (!device)
    return malloc(bytes);
  void *address = NULL;
  sluice_status status;
  struct shortage shortage = {0};
  do
    status = allocation_make(device, kind_on(device, kind), bytes, &address);
  while (shortage_retries(status, device, &shortage));
  /* Programs probe for how much there is. */
  if (status == SLUICE_NO_MEMORY || routine_outcome(routine, status))
    return NULL;
  tool_memory_routine(OMPT_ALLOC, device, NULL, address, bytes, caller);
  return address;
}

static void release(const char *routine, sluice_memory kind, void *address, int number,
                    const void *caller) {
  struct device *device;
  if (!address || !has_device(routine, number, &device))
    return;
  if (!device)
    free(address);
  else if (!routine_outcome(routine, allocation_free(device, kind_on(device, kind), address)))
    tool_memory_routine(OMPT_DELETE, device, NULL, address, 0, caller);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it defines functions. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are definitions */
#define ALLOCATOR(allocate_name, free_name, kind)                                                  \
  void *allocate_name(size_t bytes, int number) {                                                  \
    return allocate(__func__, kind, bytes, number, __builtin_return_address(0));                   \
  }                                                                                                \
  void free_name(void *address, int number) {                                                      \
    release(__func__, kind, address, number, __builtin_return_address(0));                         \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTEND(bugprone-macro-parentheses) */

ALLOCATOR(omp_target_alloc, omp_target_free, SLUICE_MEMORY_DEVICE)
ALLOCATOR(llvm_omp_target_alloc_device, llvm_omp_target_free_device, SLUICE_MEMORY_DEVICE)
ALLOCATOR(llvm_omp_target_alloc_host, llvm_omp_target_free_host, SLUICE_MEMORY_PINNED)
ALLOCATOR(llvm_omp_target_alloc_shared, llvm_omp_target_free_shared, SLUICE_MEMORY_SHARED)

/* It has a meaning only inside a GPU kernel. */
void *llvm_omp_target_dynamic_shared_alloc(void) {
  return NULL;
}

void *llvm_omp_target_lock_mem(void *address, size_t bytes, int number) {
  SERVING_OTHER(__func__, NULL);
  struct device *device;
  if (!address || !bytes || !has_device(__func__, number, &device))
    return NULL;
  return device && routine_outcome(__func__, allocation_pin(device, address, bytes)) ? NULL
                                                                                     : address;
}

void llvm_omp_target_unlock_mem(void *address, int number) {
  struct device *device;
  if (address && has_device(__func__, number, &device) && device)
    routine_outcome(__func__, allocation_unpin(device, address));
}

int omp_target_is_present(const void *host, int number) {
  struct device *device;
  return host && has_device(__func__, number, &device) &&
         (!device || device->unified_memory || table_translate(&device->table, host));
}

void *omp_get_mapped_ptr(const void *host, int number) {
  struct device *device;
  if (!host || registry_device(number, &device))
    return NULL;
  void *address = device ? table_translate(&device->table, host) : NULL;
  return !address && (!device || device->unified_memory) ? (void *)host : address;
}

int omp_target_is_accessible(const void *host, size_t bytes, int number) {
  struct device *device;
  if (!host || registry_device(number, &device))
    return false;
  return !device || device->info.reaches_host_memory ||
         (!device->info.is_remote &&
          allocation_is_pinned(device, (uintptr_t)host, (uintptr_t)host + bytes));
}

static sluice_status associate(struct device *device, uintptr_t host, char *address, size_t bytes) {
  const struct mapping *found = table_find(&device->table, host, bytes);
  if (!found)
    table_add(&device->table, host, bytes, address, MAPPED_ASSOCIATED);
  else if (found->host.begin != host || found->host.end != host + bytes || found->device != address)
    return fail(SLUICE_INVALID, "%p is already mapped to other device memory", (void *)host);
  return SLUICE_OK;
}

int omp_target_associate_ptr(const void *host, const void *address, size_t bytes, size_t offset,
                             int number) {
  SERVING_OTHER(__func__, NULL);
  struct device *device;
  if (!host || !address || !bytes || !has_device(__func__, number, &device) || !device)
    return -1;
  lock(&device->lock);
  sluice_status status = associate(device, (uintptr_t)host, (char *)address + offset, bytes);
  unlock(&device->lock);
  if (!status)
    tool_memory_routine(OMPT_ASSOCIATE, device, host, (char *)address + offset, bytes,
                        __builtin_return_address(0));
  return routine_outcome(__func__, status);
}

int omp_target_disassociate_ptr(const void *host, int number) {
  struct device *device;
  if (!host || !has_device(__func__, number, &device) || !device)
    return -1;
  sluice_status status = SLUICE_OK;
  lock(&device->lock);
  struct mapping *found = table_find(&device->table, (uintptr_t)host, 1);
  void *address = found ? found->device : NULL;
  if (!found || found->origin != MAPPED_ASSOCIATED || found->host.begin != (uintptr_t)host)
    status = fail(SLUICE_INVALID, "%p was not associated by omp_target_associate_ptr", host);
  else if (found->counts[COUNTER_HOLD])
    status = fail(SLUICE_INVALID, "%p is held by an ompx_hold mapping", host);
  else
    table_remove(&device->table, found);
  unlock(&device->lock);
  if (!status)
    tool_memory_routine(OMPT_DISASSOCIATE, device, host, address, 0, __builtin_return_address(0));
  return routine_outcome(__func__, status);
}
