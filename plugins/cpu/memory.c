#include "memory.h"

#include "crew.h"
#include "share.h"
#include "support/rows.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum {
  ALIGNMENT = 256,
  HUGE_PAGE = 2 << 20,
  COPY_BYTES_PER_THREAD = 512 << 10,
  /* More threads than this add no bandwidth. */
  COPY_THREADS = 8,
};

/* The system promises more than it has, and ends the process when that is touched. */
static _Atomic uint64_t allocated_bytes;

uint64_t memory_capacity(void) {
  static _Atomic uint64_t capacity;
  struct sysinfo system;
  if (!capacity && sysinfo(&system) == 0)
    capacity = ((uint64_t)system.totalram + system.totalswap) * system.mem_unit;
  return capacity ? capacity : PTRDIFF_MAX;
}

sluice_status memory_allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  (void)device, (void)kind;
  uint64_t capacity = memory_capacity(), in_use = allocated_bytes;
  void *block;
  if (bytes > capacity || in_use > capacity - bytes ||
      posix_memalign(&block, ALIGNMENT, bytes ? bytes : 1) != 0)
    return PLUGIN_FAIL(SLUICE_NO_MEMORY,
                       "the CPU device is out of memory: %zu bytes wanted, %zu of %zu in use",
                       bytes, (size_t)in_use, (size_t)capacity);
  allocated_bytes += malloc_usable_size(block);
  size_t to_huge_page = -(uintptr_t)block % HUGE_PAGE;
  if (bytes >= to_huge_page + HUGE_PAGE)
    madvise((char *)block + to_huge_page, (bytes - to_huge_page) / HUGE_PAGE * HUGE_PAGE,
            MADV_HUGEPAGE);
  *address = block;
  return SLUICE_OK;
}

void memory_release(sluice_device *device, sluice_memory kind, void *address) {
  (void)device, (void)kind;
  allocated_bytes -= malloc_usable_size(address);
  free(address);
}

typedef struct shared_copy {
  char *to;
  const char *from;
  size_t bytes;
  int parts;
} shared_copy;

static void copy_part(void *argument, int part) {
  const shared_copy *copy = argument;
  cpu_share share = share_of(copy->bytes, part, copy->parts);
  memcpy(copy->to + share.first, copy->from + share.first, share.count);
}

void memory_copy(const sluice_copy *copy) {
  void *to = copy->to;
  const void *from = copy->from;
  size_t bytes = copy->bytes;
  if (copy->rows) {
    copy_rows(bytes / copy->rows, to, copy->to_pitch, from, copy->from_pitch, copy->rows);
    return;
  }
  size_t worth = bytes / COPY_BYTES_PER_THREAD;
  bool overlap = (uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes;
  if (bytes <= SHORT_COPY_BYTES) {
    if (bytes)
      memmove(to, from, bytes);
    return;
  }
  int threads = at_most(worth < COPY_THREADS ? (int)worth : COPY_THREADS, plugin_host->processors);
  crew_begin_long_work(); /* or a kernel elsewhere would take this processor for a spare one */
  if (threads < 2 || overlap)
    memmove(to, from, bytes);
  else
    crew_share(threads, threads, copy_part, &(shared_copy){to, from, bytes, threads});
  crew_end_long_work();
}
