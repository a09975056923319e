/* The GPUs that the HSA runtime shows, and the memory pools of each. Fixed once they are found. */
#ifndef HSA_AGENTS_H
#define HSA_AGENTS_H

#include "hsa/driver.h"

enum { MAX_GPUS = 64 };

typedef struct gpu {
  hsa_agent_t agent;
  hsa_amd_memory_pool_t memory;
  uint64_t memory_bytes, shared_bytes; /* the latter for each block */
  uint64_t peers;                      /* bit n: GPU n can be given access to `memory` */
  /* The nearest processor, and its pools. */
  hsa_agent_t host;
  hsa_amd_memory_pool_t pinned, arguments;
} gpu;

extern gpu gpus[MAX_GPUS];
extern int gpu_count;

sluice_status agents_find(void);

/* `attribute` is one of HSA's or one of AMD's. */
static inline hsa_status_t agent_read(hsa_agent_t agent, int attribute, void *value) {
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
  return hsa.agent_get_info(agent, (hsa_agent_info_t)attribute, value);
}

#endif
