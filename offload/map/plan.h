/* What an operation must do on the device, worked out before any of it is done.
 *
 * plan_expand runs without the device's lock, for it calls the program's mappers. plan_make, and
 * then either plan_commit or plan_abandon, run in one hold of it. Until it is committed a plan has
 * changed no count and queued nothing. A construct's entry, kernel and exit are one plan: the data
 * environment moves on at once, and tokens keep the device in step with it. */
#ifndef MAP_PLAN_H
#define MAP_PLAN_H

#include "device/table.h"
#include "map/operation.h"

/* One list item, after mappers have been expanded. */
struct item {
  uintptr_t base, begin;
  size_t bytes;
  uint64_t type;
  const char *name;
  const void *borrowed;    /* see map_borrowed */
  struct mapping *mapping; /* null if absent */
  size_t private_offset;   /* TGT_MAP_PRIVATE: in the plan's private block */
};

struct transfer {
  char *host; /* if `literal`, an offset into the plan's literals; a device address if `across` */
  char *device;
  size_t bytes;
  size_t rows, host_pitch, device_pitch; /* as in sluice_copy */
  bool literal;
  struct mapping *mapping; /* null for memory outside the table */
  const char *name;

  /* Set by the scheduler. */
  bool pinned;
  uint32_t batch;               /* its phase's batch, counting from 1; 0 if it is copied alone */
  char *through;                /* what the device reads or writes in place of `host` */
  struct block *staging;        /* owned by this transfer */
  struct writeback *forwarding; /* whose staging buffer it reads */
};

static inline size_t transfer_host_extent(const struct transfer *transfer) {
  return transfer->rows
             ? (transfer->rows - 1) * transfer->host_pitch + transfer->bytes / transfer->rows
             : transfer->bytes;
}

typedef VECTOR(struct transfer) transfers;

struct new_attachment {
  struct mapping *holder;
  struct attachment attachment;
};

struct bundle {
  struct block *whole;
  size_t used;
};

typedef struct plan {
  const operation *operation;
  VECTOR(struct item) items;
  bool has_mappers;
  struct stream *stream; /* if not null, where its copies in and its kernel will go */

  /* The steps, in this order. The kernel runs in place of `across`. */
  transfers inbound, across, outbound;
  VECTOR(void *) bases;
  VECTOR(ptrdiff_t) offsets;
  VECTOR(char) literals; /* host bytes that the plan itself holds */

  /* Their constraints. */
  token_set fills;      /* of the mappings it uses: before anything that touches them */
  token_set last_users; /* of the mappings it ends: before the copies back */
  bool overwrites;      /* an inbound transfer changes data that others may be using */
  bool reads_pointers;  /* from host memory, while it was made */
  token unarrived; /* if not null, the plan needs host memory that this copy has yet to write */

  /* Its effects on the table. */
  struct map_table *table;
  VECTOR(struct mapping *) touched;
  VECTOR(struct new_attachment) attachments;
  transfers created, ended, reused; /* for observers; no copy is meant */
  struct block *private_block;
  struct bundle bundles[2]; /* see storage.c */
  size_t freed_bytes;       /* that stay allocated until its last step has completed */
  size_t recycled_bytes;    /* of those, taken over from earlier work on `stream` */

  struct {
    uint64_t task, target_task, target, id;
  } tool; /* an OMPT tool's words for the operation */
} plan;

void plan_expand(plan *planned, const operation *op);
/* Must be followed by commit or abandon, also on failure. */
SLUICE_MUST_CHECK sluice_status plan_make(plan *planned);
void plan_commit(plan *planned, token last_inbound, token last_step);
void plan_abandon(plan *planned);
void plan_free(plan *planned);

/* Called back by the program's mappers. */
void plan_push_component(plan *planned, struct item component);

#endif
