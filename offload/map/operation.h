/* What a construct or a routine asks of a device. It borrows its caller's arrays until recorded. */
#ifndef MAP_OPERATION_H
#define MAP_OPERATION_H

#include "abi/tgt.h"
#include "base/source.h"
#include "map/box.h"
#include "support/heap.h"

struct stream;

struct map_list {
  uint32_t count;
  void **bases, **begins;
  int64_t *sizes;
  uint64_t *types;
  const char **names; /* may be null */
  void **mappers;     /* may be null */
  /* If recorded: what map_borrowed gave for each item, in order, each padded to 8 bytes. */
  const char *snapshot;
};

typedef struct operation {
  construct construct;
  struct device *device;
  bool deferred;
  bool is_internal;    /* the runtime's own, so tools do not hear of it */
  uint32_t reductions; /* the turnstiles of its in_reduction variables; see sched/turns.h */
  union {
    struct {
      struct map_list maps;
      sluice_launch launch; /* CONSTRUCT_TARGET; the plan supplies the arguments */
    };
    struct box box;        /* CONSTRUCT_COPY */
    struct stream *stream; /* CONSTRUCT_INTEROP: takes one position there */
  };
} operation;

static inline bool operation_has_maps(const operation *op) {
  return op->construct.kind <= CONSTRUCT_UPDATE;
}

/* The bytes that an item reads from its creator's frame, which may be gone or changed later. */
static inline size_t map_borrowed(const struct map_list *maps, uint32_t i, const void **source) {
  uint64_t type = maps->types[i];
  *source = type & TGT_MAP_ATTACH ? maps->bases[i] : maps->begins[i];
  if (type & TGT_MAP_STRIDED)
    return maps->sizes[i] * sizeof(tgt_dimension);
  return (type & TGT_MAP_PRIVATE) && (type & (TGT_MAP_TO | TGT_MAP_ATTACH)) ? maps->sizes[i] : 0;
}

typedef VECTOR(uint64_t) operation_storage;

/* Copies the operation, and all that it borrows into `storage`. */
void operation_record(operation *copy, const operation *original, operation_storage *storage);

#endif
