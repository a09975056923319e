#include "hsa/agents.h"

gpu gpus[MAX_GPUS];
int gpu_count;

#define CALLBACK_TRY(call)                                                                         \
  do {                                                                                             \
    hsa_status_t tried = (call);                                                                   \
    if (tried != HSA_STATUS_SUCCESS)                                                               \
      return tried;                                                                                \
  } while (0)

typedef struct pool_facts {
  hsa_amd_segment_t segment;
  size_t bytes;
  uint32_t flags; /* 0 unless it is global memory that can be allocated */
} pool_facts;

static hsa_status_t read_pool(hsa_amd_memory_pool_t pool, pool_facts *facts) {
  *facts = (pool_facts){0};
  bool allocates = false;
  __typeof__(hsa.amd_memory_pool_get_info) read = hsa.amd_memory_pool_get_info;
  CALLBACK_TRY(read(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &facts->segment));
  CALLBACK_TRY(read(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &facts->bytes));
  CALLBACK_TRY(read(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &allocates));
  if (facts->segment != HSA_AMD_SEGMENT_GLOBAL || !allocates || !facts->bytes)
    return HSA_STATUS_SUCCESS;
  return read(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &facts->flags);
}

static hsa_status_t note_gpu_pool(hsa_amd_memory_pool_t pool, void *data) {
  gpu *self = data;
  pool_facts facts;
  CALLBACK_TRY(read_pool(pool, &facts));
  if (facts.segment == HSA_AMD_SEGMENT_GROUP)
    self->shared_bytes = facts.bytes;
  if (facts.flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED && !self->memory.handle) {
    self->memory = pool;
    self->memory_bytes = facts.bytes;
  }
  return HSA_STATUS_SUCCESS;
}

/* A pool that is not reserved for arguments is better for data, for the GPU may cache it. */
static hsa_status_t note_host_pool(hsa_amd_memory_pool_t pool, void *data) {
  gpu *self = data;
  pool_facts facts;
  CALLBACK_TRY(read_pool(pool, &facts));
  bool for_arguments = facts.flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
  if (for_arguments)
    self->arguments = pool;
  if (facts.flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED &&
      (!for_arguments || !self->pinned.handle))
    self->pinned = pool;
  return HSA_STATUS_SUCCESS;
}

static bool can_reach(hsa_agent_t agent, hsa_amd_memory_pool_t pool) {
  hsa_amd_memory_pool_access_t access = HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  hsa.amd_agent_memory_pool_get_info(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access);
  return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

/* Distance is a matter of speed only, so one that cannot be read is just far. */
static uint64_t distance_to(hsa_agent_t agent, hsa_amd_memory_pool_t pool) {
  enum { MAX_HOPS = 8 };
  __typeof__(hsa.amd_agent_memory_pool_get_info) read = hsa.amd_agent_memory_pool_get_info;
  hsa_amd_memory_pool_link_info_t links[MAX_HOPS];
  uint32_t hops = 0;
  read(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, &hops);
  if (!hops || hops > MAX_HOPS ||
      read(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, links) != HSA_STATUS_SUCCESS)
    return UINT32_MAX;
  uint64_t distance = 0;
  for (uint32_t hop = 0; hop < hops; hop++)
    distance += links[hop].numa_distance;
  return distance;
}

static hsa_status_t consider_host(hsa_agent_t agent, void *data) {
  gpu *self = data, trial = *self;
  hsa_device_type_t type;
  CALLBACK_TRY(agent_read(agent, HSA_AGENT_INFO_DEVICE, &type));
  if (type != HSA_DEVICE_TYPE_CPU)
    return HSA_STATUS_SUCCESS;
  trial.host = agent;
  trial.pinned = trial.arguments = (hsa_amd_memory_pool_t){0};
  CALLBACK_TRY(hsa.amd_agent_iterate_memory_pools(agent, note_host_pool, &trial));
  if (trial.pinned.handle && trial.arguments.handle &&
      (!self->host.handle ||
       distance_to(self->agent, trial.pinned) < distance_to(self->agent, self->pinned)))
    *self = trial;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_gpu(hsa_agent_t agent, void *unused) {
  (void)unused;
  hsa_device_type_t type;
  CALLBACK_TRY(agent_read(agent, HSA_AGENT_INFO_DEVICE, &type));
  if (gpu_count < MAX_GPUS && type == HSA_DEVICE_TYPE_GPU)
    gpus[gpu_count++] = (gpu){.agent = agent};
  return HSA_STATUS_SUCCESS;
}

static sluice_status find_pools(int index) {
  gpu *self = &gpus[index];
  HSA_TRY(hsa.amd_agent_iterate_memory_pools(self->agent, note_gpu_pool, self),
          "list a GPU's memory");
  HSA_TRY(hsa.iterate_agents(consider_host, self), "list the host's memory");
  if (!self->memory.handle || !self->host.handle)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED, "HSA offers AMD GPU %d no %s memory", index,
                       self->host.handle ? "device" : "host");
  for (int peer = 0; peer < gpu_count; peer++)
    if (peer == index || can_reach(gpus[peer].agent, self->memory))
      self->peers |= UINT64_C(1) << peer;
  return SLUICE_OK;
}

sluice_status agents_find(void) {
  gpu_count = 0;
  HSA_TRY(hsa.iterate_agents(note_gpu, NULL), "list the devices");
  if (!gpu_count)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "found no AMD GPU: the HSA runtime sees none");
  for (int index = 0; index < gpu_count; index++)
    SLUICE_TRY(find_pools(index));
  return SLUICE_OK;
}
