/* Pools, access rights and locked memory. */
#include "state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_POOL_HANDLE = 0x900100, PAGE = 4096, NEAR = 20, FAR = 52 };

/* Each agent has both. A GPU's second pool is its blocks' shared memory, and a processor's is for
 * kernel arguments. */
typedef struct pool {
  int owner;
  bool is_second;
} pool;

/* The agents reach locked memory under another address, where the host has nothing. */
typedef struct locked_range {
  char *host;
  region *for_agents;
  LIST_ENTRY(locked_range) link;
} locked_range;
static LIST_HEAD(, locked_range) locks;

static pool pool_check(hsa_amd_memory_pool_t memory_pool, const char *call) {
  uint64_t number = memory_pool.handle - FIRST_POOL_HANDLE;
  return (pool){agent_check(agent_handle((int)(number / 2)), call), number % 2};
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t memory_pool, void *data),
    void *data) {
  uint64_t first = FIRST_POOL_HANDLE + 2 * agent_check(agent, __func__);
  hsa_status_t status = callback((hsa_amd_memory_pool_t){first}, data);
  return status == HSA_STATUS_SUCCESS ? callback((hsa_amd_memory_pool_t){first + 1}, data) : status;
}

static bool is_shared_memory(pool described) {
  return described.owner < FIRST_HOST && described.is_second;
}

static uint32_t flags_of(pool described) {
  if (described.owner < FIRST_HOST)
    return described.is_second ? 0 : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
  return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
         (described.is_second ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT : 0);
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t memory_pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value) {
  REFUSABLE_CALL();
  pool described = pool_check(memory_pool, __func__);
  bool shared = is_shared_memory(described);
  switch (attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
    return ANSWER(hsa_amd_segment_t, shared ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
    return ANSWER(uint32_t, flags_of(described));
  case HSA_AMD_MEMORY_POOL_INFO_SIZE:
    return ANSWER(size_t, shared ? SHARED_BYTES : model.memory_bytes);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED:
    return ANSWER(bool, !shared);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT:
    return ANSWER(size_t, shared ? 0 : PAGE);
  default:
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

static bool may_be_allowed(int agent, int owner) {
  return agent == owner || owner >= FIRST_HOST ||
         (agent < FIRST_HOST && model_setting("MODEL_PEERS", 1));
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent,
                                                hsa_amd_memory_pool_t memory_pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *value) {
  REFUSABLE_CALL();
  int asker = agent_check(agent, __func__), owner = pool_check(memory_pool, __func__).owner;
  bool linked = asker != owner && may_be_allowed(asker, owner);
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
    return ANSWER(hsa_amd_memory_pool_access_t,
                  asker == owner ? HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT
                  : linked       ? HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT
                                 : HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
  if (attribute == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)
    return ANSWER(uint32_t, linked);
  MODEL_REQUIRE(linked, "%s: there is no link to describe", __func__);
  bool near = asker < FIRST_HOST && FIRST_HOST + model.physical_device[asker] % HOSTS == owner;
  return ANSWER(hsa_amd_memory_pool_link_info_t,
                ((hsa_amd_memory_pool_link_info_t){.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE,
                                                   .numa_distance = near ? NEAR : FAR}));
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size,
                                          uint32_t flags, void **ptr) {
  REFUSABLE_CALL();
  pool from = pool_check(memory_pool, __func__);
  MODEL_REQUIRE(size && !flags && !is_shared_memory(from), "%s: bad size, flags or pool", __func__);
  bool on_host = from.owner >= FIRST_HOST;
  region *made = region_allocate(on_host ? REGION_PINNED : REGION_DEVICE, from.owner, size);
  if (!made)
    return size > model.memory_bytes ? HSA_STATUS_ERROR_INVALID_ALLOCATION
                                     : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  made->holds_arguments = from.is_second;
  if (on_host)
    model_note(EVENT_PLACE, "pool=%d", from.owner - FIRST_HOST);
  *ptr = made->start;
  return HSA_STATUS_SUCCESS;
}

static region *allocation_at(const void *start, const char *call) {
  region *found = region_at(start);
  MODEL_REQUIRE(found && found->start == start &&
                    (found->kind == REGION_DEVICE || found->kind == REGION_PINNED),
                "%s: %p is not the start of an allocation", call, start);
  return found;
}

hsa_status_t hsa_amd_memory_pool_free(void *ptr) {
  REFUSABLE_CALL();
  region_release(allocation_at(ptr, __func__), __func__);
  return HSA_STATUS_SUCCESS;
}

static uint32_t mask_of(const hsa_agent_t *agents, size_t count, int owner, const char *call) {
  uint32_t mask = 0;
  for (size_t i = 0; i < count; i++) {
    int agent = agent_check(agents[i], call);
    MODEL_REQUIRE(may_be_allowed(agent, owner), "%s: an agent can never reach that pool", call);
    mask |= 1U << agent;
  }
  return mask;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t num_agents, const hsa_agent_t *agents,
                                         const uint32_t *flags, const void *ptr) {
  REFUSABLE_CALL();
  MODEL_REQUIRE(num_agents && !flags, "%s: no agents, or flags", __func__);
  region *found = allocation_at(ptr, __func__);
  found->guests = mask_of(agents, num_agents, found->device, __func__);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_lock(void *host_ptr, size_t size, hsa_agent_t *agents, int num_agent,
                                 void **agent_ptr) {
  REFUSABLE_CALL();
  if (!host_ptr || !size || !agents != !num_agent || memory_is_device_address(host_ptr))
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  void *alias = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (alias == MAP_FAILED)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  locked_range *lock = model_new(sizeof *lock);
  lock->host = host_ptr;
  lock->for_agents = region_adopt(REGION_REGISTERED, FIRST_HOST, alias, size);
  lock->for_agents->guests = agents ? mask_of(agents, num_agent, FIRST_HOST, __func__) : UINT32_MAX;
  LIST_INSERT_HEAD(&locks, lock, link);
  *agent_ptr = alias;
  return HSA_STATUS_SUCCESS;
}

/* By either of its addresses. */
static locked_range *lock_at(const void *address) {
  locked_range *lock;
  LIST_FOREACH (lock, &locks, link)
    if ((uintptr_t)address - (uintptr_t)lock->host < lock->for_agents->bytes ||
        (uintptr_t)address - (uintptr_t)lock->for_agents->start < lock->for_agents->bytes)
      break;
  return lock;
}

hsa_status_t hsa_amd_memory_unlock(void *host_ptr) {
  REFUSABLE_CALL();
  locked_range *lock = lock_at(host_ptr);
  MODEL_REQUIRE(lock && lock->host == host_ptr, "%s: %p is not locked", __func__, host_ptr);
  region alias = *lock->for_agents;
  region_release(lock->for_agents, __func__);
  munmap(alias.start, alias.bytes);
  LIST_REMOVE(lock, link);
  free(lock);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                  void *(*alloc)(size_t), uint32_t *num_agents_accessible,
                                  hsa_agent_t **accessible) {
  REFUSABLE_CALL();
  MODEL_REQUIRE(!alloc && !num_agents_accessible && !accessible, "%s: agents are not listed",
                __func__);
  const locked_range *lock = lock_at(ptr);
  const region *found = lock ? lock->for_agents : region_at(ptr);
  info->type = lock    ? HSA_EXT_POINTER_TYPE_LOCKED
               : found ? HSA_EXT_POINTER_TYPE_HSA
                       : HSA_EXT_POINTER_TYPE_UNKNOWN;
  if (found) {
    info->agentBaseAddress = found->start;
    info->hostBaseAddress = lock ? lock->host : found->start;
    info->sizeInBytes = found->bytes;
  }
  return HSA_STATUS_SUCCESS;
}

char *memory_reach(int agent, const void *address, size_t bytes, region **used, const char *what) {
  region *found = *used = region_holding(address, bytes, what);
  MODEL_REQUIRE(found, "%s: %p is neither allocated nor pinned", what, address);
  MODEL_REQUIRE(found->device == agent || found->guests >> agent & 1,
                "%s: GPU %d has not been given access to %p", what, agent, address);
  if (found->kind != REGION_REGISTERED)
    return (char *)address;
  return lock_at(address)->host + ((const char *)address - found->start);
}
