/* Reads the compiler's entry table, in either of its layouts. */
#include "registry/library.h"

#include "base/report.h"

#include <string.h>

static void add_entry(struct library *library, tgt_entry given) {
  if (given.flags & TGT_ENTRY_REQUIRES) {
    library->requirements |= given.data;
    return;
  }
  /* clang 22 lists each virtual table, but objects built on the device use the image's own. */
  enum { VIRTUAL_TABLE = 0x20 };
  if (!given.address || !given.name || given.flags & VIRTUAL_TABLE)
    return;
  struct entry *added = VECTOR_PUSH(&library->entries);
  *added = (struct entry){.address = given.address, .name = given.name, .bytes = given.size};
  added->kind = given.flags & TGT_ENTRY_INDIRECT ? ENTRY_INDIRECT
                : given.size                     ? ENTRY_VARIABLE
                                                 : ENTRY_KERNEL;
}

/* Every long entry begins with a null word, and so may a short one. Where the length suits both
 * layouts, the fourth long entry begins at the name of the sixth short one, which is never null. */
static bool has_long_entries(const char *table, size_t bytes) {
  const tgt_entry *as_long = (const tgt_entry *)table;
  _Static_assert(3 * sizeof *as_long ==
                     5 * sizeof(tgt_short_entry) + offsetof(tgt_short_entry, name),
                 "the two layouts");
  if (!bytes || bytes % sizeof *as_long || as_long[0].reserved)
    return false;
  return bytes % sizeof(tgt_short_entry) || !as_long[3].reserved;
}

static int compare_addresses(const void *a, const void *b) {
  uintptr_t first = (uintptr_t)((const struct entry *)a)->address;
  uintptr_t second = (uintptr_t)((const struct entry *)b)->address;
  return (first > second) - (first < second);
}

sluice_status library_read_entries(struct library *library) {
  const char *table = library->descriptor->entries_begin;
  size_t bytes = library->descriptor->entries_end - table;
  if (has_long_entries(table, bytes)) {
    for (size_t i = 0; i < bytes / sizeof(tgt_entry); i++) {
      const tgt_entry *given = (const tgt_entry *)table + i;
      if (given->version > TGT_ENTRY_VERSION)
        return fail(SLUICE_UNSUPPORTED,
                    "the program's offload entries have ABI version %d, and Sluice knows only %d; "
                    "build it with clang 19 to 22",
                    given->version, TGT_ENTRY_VERSION);
      if (given->kind == TGT_ENTRY_KIND_OPENMP)
        add_entry(library, *given);
    }
  } else if (bytes % sizeof(tgt_short_entry) == 0) {
    for (size_t i = 0; i < bytes / sizeof(tgt_short_entry); i++) {
      const tgt_short_entry *given = (const tgt_short_entry *)table + i;
      add_entry(library, (tgt_entry){.flags = given->flags,
                                     .address = given->address,
                                     .name = given->name,
                                     .size = given->size,
                                     .data = (uint32_t)given->data});
    }
  } else {
    return fail(SLUICE_UNSUPPORTED, "the program's offload entries have an unknown ABI version; "
                                    "build it with clang 19 to 22");
  }
  if (library->entries.count)
    qsort(library->entries.items, library->entries.count, sizeof(struct entry), compare_addresses);
  return SLUICE_OK;
}

const struct entry *library_find(const struct library *library, const void *address) {
  struct entry key = {.address = (void *)address};
  return library->entries.count ? bsearch(&key, library->entries.items, library->entries.count,
                                          sizeof key, compare_addresses)
                                : NULL;
}

struct placement *library_placement(struct library *library, int device_number) {
  while (library->placements.count <= (size_t)device_number)
    *VECTOR_PUSH(&library->placements) = (struct placement){0};
  return &library->placements.items[device_number];
}

bool library_lacks_kernels(struct library *library, int device_number) {
  sluice_kernel **kernels = library_placement(library, device_number)->kernels;
  for (size_t i = 0; i < library->entries.count; i++)
    if (library->entries.items[i].kind == ENTRY_KERNEL && (!kernels || !kernels[i]))
      return true;
  return library->why_unfit && !library->entries.count;
}

void library_free(struct library *library) {
  free(library->entries.items);
  free(library->placements.items);
  free(library->why_unfit);
  free(library);
}
