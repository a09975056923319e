/* The runtime calls and tables that a compiler emits, for tests that make them by hand. */
#ifndef TEST_PROGRAMS_COMPILER_ABI_H
#define TEST_PROGRAMS_COMPILER_ABI_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAP_TO = 1, MAP_FROM = 2, MAP_PARAMETER = 0x20, MAP_LITERAL = 0x100 };

struct kernel_arguments {
  uint32_t version, count;
  void **bases, **begins;
  int64_t *sizes, *types;
  void **names, **mappers;
  uint64_t trip_count, flags;
  uint32_t teams[3], threads[3], shared_bytes;
};

#if __clang_major__ < 20
struct offload_entry {
  void *address;
  const char *name;
  uint64_t size;
  int32_t flags, data;
};
#define KERNEL_ENTRY(region, symbol) {.address = (region), .name = (symbol)}
#define ENTRY_SECTION "omp_offloading_entries"
#else
struct offload_entry {
  uint64_t reserved;
  uint16_t version, kind;
  uint32_t flags;
  void *address;
  const char *name;
  uint64_t size, data;
  void *auxiliary;
};
#define KERNEL_ENTRY(region, symbol)                                                               \
  {.version = 1, .kind = 1, .address = (region), .name = (symbol)}
#define ENTRY_SECTION "llvm_offload_entries"
#endif

struct device_image {
  const void *start, *end;
  struct offload_entry *entries, *entries_end;
};

struct binary_descriptor {
  int32_t image_count;
  struct device_image *images;
  struct offload_entry *entries, *entries_end;
};

void __tgt_register_lib(struct binary_descriptor *descriptor);
void __tgt_unregister_lib(struct binary_descriptor *descriptor);
int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                        void *region, struct kernel_arguments *arguments);

extern struct offload_entry own_entries[] __asm__("__start_" ENTRY_SECTION);
extern struct offload_entry own_entries_end[] __asm__("__stop_" ENTRY_SECTION);

/* The launch key of the target region inside the function of that name. */
static inline void *region_in(const char *function) {
  for (const struct offload_entry *entry = own_entries; entry < own_entries_end; entry++)
    if (entry->size == 0 && strstr(entry->name, function))
      return entry->address;
  abort();
}

#endif
