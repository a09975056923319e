/* The runtime's own hsa_amd_pointer_info will not do for the record: it also shows what others have
 * locked, and they may unlock it in the middle of a copy. The record's lock is a leaf. */
#include "hsa/memory.h"

#include "hsa/device.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#define EVERY_GPU UINT64_MAX

typedef struct shared_range {
  uintptr_t begin, end;
  char *for_gpus;   /* their address of `begin` */
  uint64_t readers; /* bit n: GPU n */
  bool locked;
} shared_range;

static pthread_rwlock_t record_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static void *record;

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right) {
  const shared_range *a = left, *b = right;
  return a->end <= b->begin ? -1 : a->begin >= b->end;
}

/* Copies out a range that overlaps these bytes. It is all zero if there is none. */
static shared_range look_up(const void *address, size_t bytes) {
  shared_range key = {.begin = (uintptr_t)address, .end = (uintptr_t)address + bytes};
  pthread_rwlock_rdlock(&record_lock);
  shared_range **node = tfind(&key, &record, compare), found = node ? **node : (shared_range){0};
  pthread_rwlock_unlock(&record_lock);
  return found;
}

static sluice_status remember(shared_range described) {
  shared_range *range = malloc(sizeof *range), **node = NULL;
  pthread_rwlock_wrlock(&record_lock);
  if (range) {
    *range = described;
    node = tsearch(range, &record, compare);
  }
  bool added = node && *node == range;
  pthread_rwlock_unlock(&record_lock);
  if (added)
    return SLUICE_OK;
  free(range);
  if (!node)
    return PLUGIN_NO_HOST_MEMORY();
  return PLUGIN_FAIL(SLUICE_INVALID, "the memory at %p overlaps memory that is already pinned",
                     (void *)described.begin);
}

static void forget(const void *address) {
  shared_range key = {.begin = (uintptr_t)address, .end = (uintptr_t)address + 1};
  pthread_rwlock_wrlock(&record_lock);
  shared_range **node = tfind(&key, &record, compare), *range = node ? *node : NULL;
  if (range)
    tdelete(range, &record, compare);
  pthread_rwlock_unlock(&record_lock);
  free(range);
}

void *memory_as_seen_by(int index, const void *address, size_t bytes) {
  shared_range found = look_up(address, 1);
  if (!(found.readers >> index & 1) || bytes > found.end - (uintptr_t)address)
    return NULL;
  return found.for_gpus + ((uintptr_t)address - found.begin);
}

static sluice_status allow(uint64_t readers, void *address) {
  hsa_agent_t agents[MAX_GPUS];
  uint32_t count = 0;
  for (int index = 0; index < gpu_count; index++)
    if (readers >> index & 1)
      agents[count++] = gpus[index].agent;
  return driver_check(hsa.amd_agents_allow_access(count, agents, NULL, address),
                      "give the GPUs access to memory");
}

static sluice_status share(uint64_t readers, void *address, size_t bytes) {
  SLUICE_TRY(allow(readers, address));
  return remember(
      (shared_range){(uintptr_t)address, (uintptr_t)address + bytes, address, readers, false});
}

static sluice_status allocate(const gpu *owner, hsa_amd_memory_pool_t pool, size_t bytes,
                              void **address) {
  SLUICE_TRY(driver_state());
  hsa_status_t result = hsa.amd_memory_pool_allocate(pool, bytes, 0, address);
  if (result == HSA_STATUS_ERROR_OUT_OF_RESOURCES || result == HSA_STATUS_ERROR_INVALID_ALLOCATION)
    return PLUGIN_FAIL(
        SLUICE_NO_MEMORY, "AMD GPU %d is out of memory: no room for %zu bytes of %s memory",
        (int)(owner - gpus), bytes, pool.handle == owner->memory.handle ? "device" : "pinned host");
  return driver_check(result, "allocate memory");
}

static sluice_status allocate_on_host(const gpu *owner, hsa_amd_memory_pool_t pool,
                                      uint64_t readers, size_t bytes, void **address) {
  SLUICE_TRY(allocate(owner, pool, bytes, address));
  sluice_status status = share(readers, *address, bytes);
  if (status != SLUICE_OK)
    hsa.amd_memory_pool_free(*address);
  return status;
}

/* Shared memory is pinned memory too, which kernels use in place. */
sluice_status memory_allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  const gpu *owner = device->gpu;
  bytes = MAX(bytes, 1);
  if (kind != SLUICE_MEMORY_DEVICE)
    return allocate_on_host(owner, owner->pinned, EVERY_GPU, bytes, address);
  SLUICE_TRY(allocate(owner, owner->memory, bytes, address));
  /* If the peers are refused, copies to and from them go through the host. */
  if (owner->peers != UINT64_C(1) << device->index)
    share(owner->peers, *address, bytes);
  return SLUICE_OK;
}

sluice_status memory_allocate_arguments(const gpu *owner, size_t bytes, void **address) {
  return allocate_on_host(owner, owner->arguments, UINT64_C(1) << (owner - gpus), bytes, address);
}

void memory_free(void *address) {
  if (!driver_is_usable())
    return;
  forget(address);
  hsa.amd_memory_pool_free(address);
}

void memory_release(sluice_device *device, sluice_memory kind, void *address) {
  (void)device, (void)kind;
  memory_free(address);
}

sluice_status memory_pin(sluice_device *device, void *address, size_t bytes) {
  (void)device;
  SLUICE_TRY(driver_state());
  /* Two locks of one range need not be coherent. Until it is locked, the range has no readers. */
  shared_range range = {.begin = (uintptr_t)address, .end = (uintptr_t)address + MAX(bytes, 1)};
  SLUICE_TRY(remember(range));
  sluice_status status = driver_check(
      hsa.amd_memory_lock(address, bytes, NULL, 0, (void **)&range.for_gpus), "pin host memory");
  if (status != SLUICE_OK) {
    forget(address);
    return status;
  }
  range.readers = EVERY_GPU;
  range.locked = true;
  pthread_rwlock_wrlock(&record_lock);
  **(shared_range **)tfind(&range, &record, compare) = range;
  pthread_rwlock_unlock(&record_lock);
  return SLUICE_OK;
}

sluice_status memory_unpin(sluice_device *device, void *address) {
  (void)device;
  SLUICE_TRY(driver_state());
  shared_range found = look_up(address, 1);
  if (!found.locked || found.begin != (uintptr_t)address)
    return PLUGIN_FAIL(SLUICE_INVALID, "the memory at %p is not pinned", address);
  forget(address);
  return driver_check(hsa.amd_memory_unlock(address), "unpin host memory");
}
