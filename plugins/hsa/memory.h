/* Allocating and pinning, and the record of which memory a copy engine can reach. */
#ifndef HSA_MEMORY_H
#define HSA_MEMORY_H

#include "hsa/agents.h"

sluice_status memory_allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address);
void memory_release(sluice_device *device, sluice_memory kind, void *address);
sluice_status memory_pin(sluice_device *device, void *address, size_t bytes);
sluice_status memory_unpin(sluice_device *device, void *address);

sluice_status memory_allocate_arguments(const gpu *owner, size_t bytes, void **address);
void memory_free(void *address);

/* The address under which GPU `index` reaches the range, which for pinned memory is not the host's.
 * Null for pageable memory, and for what only one GPU reaches, such as a module's variables. */
void *memory_as_seen_by(int index, const void *address, size_t bytes);

#endif
