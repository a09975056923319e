/* Device memory is ordinary memory, apart from the host's variables. */
#ifndef CPU_MEMORY_H
#define CPU_MEMORY_H

#include "device.h"

/* A copy up to this size is not worth handing to another thread. */
enum { SHORT_COPY_BYTES = 128 << 10 };

/* All devices draw on the same memory. */
uint64_t memory_capacity(void);

sluice_status memory_allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address);
void memory_release(sluice_device *device, sluice_memory kind, void *address);
void memory_copy(const sluice_copy *copy);

#endif
