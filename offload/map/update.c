/* target update, contiguous and strided. */
#include "map/planning.h"

/* The compiler gives each dimension's lower bound as an index, and a stride that includes the step.
 * The innermost index counts elements. An outer one is taken to count strides, for the length of a
 * row is not passed: that is exact unless the dimension has both a lower bound and a step. */
static sluice_status update_strided(plan *planned, struct item *item) {
  const tgt_dimension *dimensions = item->borrowed;
  size_t rank = item->bytes - 1;
  if (rank > MOST_AXES)
    return fail(SLUICE_UNSUPPORTED, "a strided section has more than %d dimensions", MOST_AXES);
  size_t element_bytes = dimensions[rank].stride;
  struct axis axes[MOST_AXES];
  item->begin = plan_host_base(planned, item);
  item->bytes = element_bytes;
  for (size_t i = 0; i < rank; i++) {
    const tgt_dimension *dimension = &dimensions[i];
    if (!dimension->count)
      return SLUICE_OK;
    item->begin += dimension->offset * (i + 1 == rank ? element_bytes : dimension->stride);
    item->bytes += (dimension->count - 1) * dimension->stride;
    axes[i] = (struct axis){dimension->count, dimension->stride, dimension->stride};
  }
  struct mapping *mapping = table_find(planned->table, item->begin, item->bytes);
  if (!mapping || !range_covers(&mapping->host, item->begin, item->begin + item->bytes))
    SLUICE_TRY(plan_absent(planned, item));
  if (!mapping)
    return SLUICE_OK;
  plan_touch(planned, mapping);
  struct box box = {.direction = item->type & TGT_MAP_TO ? SLUICE_TO_DEVICE : SLUICE_TO_HOST,
                    .to = (char *)item->begin,
                    .from = (char *)item->begin,
                    .run_bytes = element_bytes,
                    .rank = rank,
                    .axes = axes};
  plan_box(planned, &box, mapping, item->name);
  return SLUICE_OK;
}

sluice_status plan_update(plan *planned) {
  VECTOR_FOREACH (listed, &planned->items) {
    if (!item_is_mapped(listed))
      continue;
    struct item item = *listed;
    if (item.type & TGT_MAP_STRIDED) {
      SLUICE_TRY(update_strided(planned, &item));
      continue;
    }
    struct mapping *mapping = plan_use(planned, item.begin, item.bytes);
    if (!mapping)
      SLUICE_TRY(plan_absent(planned, &item));
    if (mapping && (item.type & TGT_MAP_TO))
      plan_copy_in(planned, mapping, item.begin, item.bytes, item.name);
    if (mapping && (item.type & TGT_MAP_FROM))
      plan_copy_out(planned, mapping, item.begin, item.bytes, item.name);
  }
  return SLUICE_OK;
}
