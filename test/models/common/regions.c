#include "regions.h"

#include <inttypes.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARENA_BYTES ((size_t)1 << 40)
enum {
  /* Allocations lie this far apart, so that a kernel argument that points before one, as the base
   * of an array section does, is not taken for a use of its neighbour. */
  SPACING = 16 << 20,
  POISON = 0xa5,
  POISONED_BYTES = 256 << 10, /* at the start of each allocation */
  PAGE = 4096,
};

static region **regions; /* by address */
static size_t region_count, region_capacity;
static size_t used[MODEL_MAX_DEVICES], pinned_bytes;

static char *arena;
static size_t arena_extent; /* that has ever been handed out */
static bool arena_is_open;
static struct sigaction earlier_handler;

bool memory_is_device_address(const void *address) {
  return arena && (uintptr_t)address - (uintptr_t)arena < ARENA_BYTES;
}

/* Returning repeats the fault, which then meets the earlier handler. */
static void explain_fault(int signal, siginfo_t *info, void *context) {
  (void)context;
  static const char message[] = "driver model: host code touched device memory\n";
  if (memory_is_device_address(info->si_addr) &&
      write(STDERR_FILENO, message, sizeof message - 1) > 0)
    abort();
  sigaction(signal, &earlier_handler, NULL);
  if (info->si_code <= 0)
    raise(signal);
}

static void *map(size_t bytes, int protection) {
  void *start = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

static void reserve_arena(void) {
  arena = map(ARENA_BYTES, PROT_NONE);
  MODEL_REQUIRE(arena, "cannot reserve addresses for device memory: %m");
  madvise(arena, ARENA_BYTES, MADV_DONTDUMP);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = explain_fault, .sa_flags = SA_SIGINFO},
            &earlier_handler);
}

static void protect_arena(bool open) {
  MODEL_REQUIRE(mprotect(arena, arena_extent, open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0,
                "cannot protect device memory: %m");
}

void memory_set_open(bool open) {
  if (arena && open != arena_is_open)
    protect_arena(open);
  arena_is_open = open;
}

/* The number of regions that start at or before an address. */
static size_t count_up_to(const void *address) {
  size_t low = 0, high = region_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if ((uintptr_t)regions[middle]->start <= (uintptr_t)address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

region *region_at(const void *address) {
  size_t count = count_up_to(address);
  region *last = count ? regions[count - 1] : NULL;
  return last && (uintptr_t)address - (uintptr_t)last->start < last->bytes ? last : NULL;
}

region *region_holding(const void *start, size_t bytes, const char *call) {
  region *found = region_at(start);
  MODEL_REQUIRE(!found || bytes <= (size_t)(found->start + found->bytes - (const char *)start),
                "%s: %zu bytes at %p run past the end of their allocation", call, bytes, start);
  return found;
}

bool region_is_on_device(const region *found) {
  return found && (found->kind == REGION_DEVICE || found->kind == REGION_VARIABLE);
}

region *region_adopt(region_kind kind, int device, void *start, size_t bytes) {
  size_t index = count_up_to(start);
  if (region_at(start) || count_up_to((char *)start + bytes - 1) != index)
    return NULL;
  if (region_count == region_capacity) {
    region_capacity = 2 * region_capacity + 64;
    region **grown = reallocarray(regions, region_capacity, sizeof *regions);
    MODEL_REQUIRE(grown, "the host is out of memory");
    regions = grown;
  }
  memmove(&regions[index + 1], &regions[index], (region_count++ - index) * sizeof *regions);
  regions[index] = model_new(sizeof(region));
  *regions[index] = (region){.start = start, .bytes = bytes, .kind = kind, .device = device};
  return regions[index];
}

/* The lowest place that fits: as in a real driver, a freed address comes back at once. */
static char *find_device_space(size_t bytes) {
  if (!arena)
    reserve_arena();
  size_t offset = SPACING;
  for (size_t i = count_up_to(arena); i < region_count; i++) {
    size_t next = (size_t)(regions[i]->start - arena);
    if (next >= offset + bytes + SPACING)
      break;
    offset = next + roundup(regions[i]->bytes, PAGE) + SPACING;
  }
  if (offset + bytes + SPACING > ARENA_BYTES)
    return NULL;
  arena_extent = MAX(arena_extent, offset + roundup(bytes, PAGE));
  return arena + offset;
}

/* A real driver gets its pages from the kernel in the calling thread, and so under its policy. */
static void note_memory_policy(size_t bytes) {
  uint64_t nodes[16] = {0};
  int policy;
  if (syscall(SYS_get_mempolicy, &policy, nodes, 8 * sizeof nodes, NULL, 0L))
    model_note(EVENT_PLACE, "policy=unknown");
  else if (policy == MPOL_PREFERRED && nodes[0])
    model_note(EVENT_PLACE, "policy=node-%d bytes=%zu", __builtin_ctzll(nodes[0]), bytes);
}

region *region_allocate(region_kind kind, int device, size_t bytes) {
  bool on_device = kind == REGION_DEVICE;
  if (bytes > (on_device ? model.memory_bytes - used[device] : ARENA_BYTES))
    return NULL;
  if (kind == REGION_PINNED && pinned_bytes + bytes > model_setting("MODEL_PINNED", ARENA_BYTES))
    return NULL;
  char *start = on_device ? find_device_space(bytes) : map(bytes, PROT_READ | PROT_WRITE);
  if (!start)
    return NULL;
  if (on_device) {
    used[device] += bytes;
    protect_arena(true);
  }
  memset(start, POISON, MIN(bytes, POISONED_BYTES));
  if (on_device)
    protect_arena(arena_is_open);
  model_note(EVENT_CREATE, "%s bytes=%zu", on_device ? "device-memory" : "host-memory", bytes);
  if (kind == REGION_PINNED) {
    pinned_bytes += bytes;
    note_memory_policy(bytes);
  }
  region *made = region_adopt(kind, device, start, bytes);
  MODEL_REQUIRE(made, "the memory at %p was freed while it was still pinned", (void *)start);
  return made;
}

void region_release(region *released, const char *call) {
  MODEL_REQUIRE(!released->uses, "%s: queued work still uses the memory at %p", call,
                (void *)released->start);
  size_t index = count_up_to(released->start) - 1;
  memmove(&regions[index], &regions[index + 1], (--region_count - index) * sizeof *regions);
  if (released->kind == REGION_DEVICE) {
    used[released->device] -= released->bytes;
    madvise(released->start, roundup(released->bytes, PAGE), MADV_DONTNEED);
    model_note(EVENT_DESTROY, "device-memory");
  } else if (released->kind == REGION_MANAGED || released->kind == REGION_PINNED) {
    pinned_bytes -= released->kind == REGION_PINNED ? released->bytes : 0;
    munmap(released->start, released->bytes);
    model_note(EVENT_DESTROY, "host-memory");
  }
  free(released);
}

size_t memory_used(int device) {
  return used[device];
}

void model_note_copy(uint64_t operation, unsigned queue, const region *to, const region *from,
                     size_t bytes) {
  bool inward = region_is_on_device(to), outward = region_is_on_device(from);
  model_note(EVENT_COPY, "operation=%" PRIu64 " queue=%u direction=%s bytes=%zu", operation, queue,
             inward == outward ? "across" : (inward ? "in" : "out"), bytes);
}
