#include "map/operation.h"

#include <string.h>
#include <sys/param.h>

static size_t words_for(size_t bytes) {
  return howmany(bytes, sizeof(uint64_t));
}

/* There is room. */
static void *append(operation_storage *storage, const void *source, size_t bytes) {
  void *copy = storage->items + storage->count;
  storage->count += words_for(bytes);
  return bytes ? memcpy(copy, source, bytes) : copy;
}

static void record_maps(struct map_list *copy, const struct map_list *maps,
                        operation_storage *storage) {
  enum { ARRAYS = 5 }; /* the names are constants */
  const void *source;
  size_t words = ARRAYS * maps->count + 1, array_bytes = maps->count * sizeof(uint64_t);
  for (uint32_t i = 0; i < maps->count; i++)
    words += words_for(map_borrowed(maps, i, &source));
  VECTOR_RESERVE(storage, words);
  copy->bases = append(storage, maps->bases, array_bytes);
  copy->begins = append(storage, maps->begins, array_bytes);
  copy->sizes = append(storage, maps->sizes, array_bytes);
  copy->types = append(storage, maps->types, array_bytes);
  copy->mappers = maps->mappers ? append(storage, maps->mappers, array_bytes) : NULL;
  copy->snapshot = append(storage, NULL, 0);
  for (uint32_t i = 0; i < maps->count; i++) {
    size_t bytes = map_borrowed(maps, i, &source);
    append(storage, source, bytes);
  }
}

void operation_record(operation *copy, const operation *original, operation_storage *storage) {
  *copy = *original;
  storage->count = 0;
  if (operation_has_maps(original)) {
    record_maps(&copy->maps, &original->maps, storage);
  } else if (original->construct.kind == CONSTRUCT_COPY && original->box.rank) {
    size_t bytes = original->box.rank * sizeof(struct axis);
    VECTOR_RESERVE(storage, words_for(bytes));
    copy->box.axes = append(storage, original->box.axes, bytes);
  }
}
