/* What the parts of the planner share. */
#ifndef MAP_PLANNING_H
#define MAP_PLANNING_H

#include "map/plan.h"

/* Marks an item that a mapper has replaced: only its kernel parameter is left. */
#define MAP_REPLACED (UINT64_C(1) << 40)

/* transfers.c */
void plan_copy_in(plan *planned, struct mapping *mapping, uintptr_t begin, size_t bytes,
                  const char *name);
void plan_copy_out(plan *planned, struct mapping *mapping, uintptr_t begin, size_t bytes,
                   const char *name);
/* Writes bytes that are read now, into `holder` if that is not null. Returns their offset in the
 * literals. Null bytes are zeros. */
size_t plan_write(plan *planned, struct mapping *holder, char *device, const void *bytes,
                  size_t count);
void plan_box(plan *planned, const struct box *given, struct mapping *mapping, const char *name);
/* Leaves the outbound transfers ascending. Only rows may overlap. */
void plan_merge_outbound(plan *planned);

/* plan.c */
void plan_touch(plan *planned, struct mapping *mapping);
/* The mapping that holds the range, now in use by the plan; or null. */
struct mapping *plan_use(plan *planned, uintptr_t begin, size_t bytes);

/* storage.c. `listed` is null for storage that no item of the plan stands for. */
SLUICE_MUST_CHECK sluice_status plan_storage(plan *planned, const struct item *listed, size_t bytes,
                                             struct block **taken);

/* clauses.c */
SLUICE_MUST_CHECK sluice_status plan_entry(plan *planned);
SLUICE_MUST_CHECK sluice_status plan_exit(plan *planned, bool entered);
SLUICE_MUST_CHECK sluice_status plan_absent(const plan *planned, const struct item *item);

/* pointers.c */
uintptr_t plan_read_pointer(plan *planned, uintptr_t pointer);
/* The value of the item's base pointer on the host. */
uintptr_t plan_host_base(plan *planned, const struct item *item);
void plan_attachments(plan *planned);

/* arguments.c */
SLUICE_MUST_CHECK sluice_status plan_arguments(plan *planned);

/* update.c */
SLUICE_MUST_CHECK sluice_status plan_update(plan *planned);

static inline bool item_is_mapped(const struct item *item) {
  return !(item->type & (TGT_MAP_LITERAL | TGT_MAP_PRIVATE | TGT_MAP_ATTACH | MAP_REPLACED));
}

static inline bool mapping_ends(const struct mapping *mapping) {
  return mapping_is_counted(mapping) && !mapping->draft.counts[COUNTER_DYNAMIC] &&
         !mapping->draft.counts[COUNTER_HOLD];
}

static inline phrase describe_item(const struct item *item) {
  return describe_variable(item->name, (void *)item->begin, item->bytes);
}

#endif
