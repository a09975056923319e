/* An input is read twice: as the bytes of an entry table, which need only be survived, and as lines
 * of "ADDRESS SIZE FLAGS NAME" in hexadecimal. Those are laid out as clang 19 and as clang 22
 * would, and both tables must give exactly these entries. Pointers are never followed. */
#include "fuzz.h"
#include "registry/library.h"

enum { MOST_ENTRIES = 64, VIRTUAL_TABLE = 0x20, REQUIREMENT = 0x8 };

/* Null if the table is refused. */
static struct library *read_table(const void *table, size_t bytes) {
  char *exact = memcpy(heap_zeroed(bytes), table, bytes);
  tgt_descriptor descriptor = {.entries_begin = exact, .entries_end = exact + bytes};
  struct library *library = heap_zeroed(sizeof *library);
  library->descriptor = &descriptor;
  sluice_status status = library_read_entries(library);
  library->descriptor = NULL;
  free(exact);
  if (status) {
    library_free(library);
    return NULL;
  }
  for (size_t i = 0; i < library->entries.count; i++) {
    const struct entry *entry = &library->entries.items[i];
    CHECK(entry->address && entry->name);
    CHECK(library_find(library, entry->address)->address == entry->address);
  }
  return library;
}

static bool has_entry(const struct library *library, const tgt_short_entry *wanted) {
  for (size_t i = 0; i < library->entries.count; i++) {
    const struct entry *entry = &library->entries.items[i];
    if (entry->address == wanted->address && entry->name == wanted->name &&
        entry->bytes == wanted->size)
      return true;
  }
  return false;
}

static void check_table(const void *table, size_t bytes, const tgt_short_entry *wanted,
                        size_t count) {
  struct library *library = read_table(table, bytes);
  CHECK(library);
  size_t kept = 0;
  uint64_t requirements = 0;
  for (size_t i = 0; i < count; i++) {
    if (wanted[i].flags & TGT_ENTRY_REQUIRES) {
      requirements = REQUIREMENT;
    } else if (wanted[i].address && !(wanted[i].flags & VIRTUAL_TABLE)) {
      CHECK(has_entry(library, &wanted[i]));
      kept++;
    }
  }
  CHECK(library->entries.count == kept && library->requirements == requirements);
  library_free(library);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct library *raw = read_table(data, size);
  if (raw)
    library_free(raw);

  tgt_short_entry short_table[MOST_ENTRIES];
  tgt_entry long_table[MOST_ENTRIES];
  size_t count = 0;
  char *text = as_text(data, size), *rest = text;
  for (char *line; count < MOST_ENTRIES && (line = strsep(&rest, "\n"));) {
    uint64_t fields[4];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
      fields[i] = strtoull(line, &line, 16);
    if (!fields[3]) /* a comment; the compilers give every entry a name */
      continue;
    tgt_short_entry entry = {(void *)fields[0], (const char *)fields[3], fields[1],
                             (int32_t)fields[2], REQUIREMENT};
    short_table[count] = entry;
    long_table[count++] = (tgt_entry){0,           TGT_ENTRY_VERSION, TGT_ENTRY_KIND_OPENMP,
                                      entry.flags, entry.address,     entry.name,
                                      entry.size,  REQUIREMENT,       NULL};
  }
  free(text);
  check_table(short_table, count * sizeof *short_table, short_table, count);
  check_table(long_table, count * sizeof *long_table, short_table, count);
  return 0;
}
