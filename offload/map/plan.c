/* The life of a plan: expansion, making, and commit or abandon. */
#include "map/planning.h"

#include "device/device.h"

#include <sys/param.h>

void plan_push_component(plan *planned, struct item component) {
  component.type &= ~(uint64_t)(TGT_MAP_PARAMETER | TGT_MAP_RETURN);
  *VECTOR_PUSH(&planned->items) = component;
}

void plan_expand(plan *planned, const operation *op) {
  planned->operation = op;
  planned->items.count = 0;
  planned->has_mappers = false;
  if (!operation_has_maps(op))
    return;
  const struct map_list *maps = &op->maps;
  const char *snapshot = maps->snapshot;
  for (uint32_t i = 0; i < maps->count; i++) {
    struct item *item = VECTOR_PUSH(&planned->items);
    *item = (struct item){.base = (uintptr_t)maps->bases[i],
                          .begin = (uintptr_t)maps->begins[i],
                          .bytes = maps->sizes[i],
                          .type = maps->types[i],
                          .name = maps->names ? maps->names[i] : NULL};
    size_t borrowed_bytes = map_borrowed(maps, i, &item->borrowed);
    if (snapshot) {
      item->borrowed = snapshot;
      snapshot += roundup(borrowed_bytes, sizeof(uint64_t));
    }
    if (maps->mappers && maps->mappers[i] && item_is_mapped(item)) {
      item->type |= MAP_REPLACED;
      planned->has_mappers = true;
      ((tgt_mapper)maps->mappers[i])(planned, maps->bases[i], maps->begins[i], maps->sizes[i],
                                     maps->types[i], item->name);
    }
  }
}

void plan_touch(plan *planned, struct mapping *mapping) {
  if (mapping->draft.plan == planned->table->last_plan)
    return;
  mapping->draft = (__typeof__(mapping->draft)){
      .plan = planned->table->last_plan,
      .counts = {mapping->counts[COUNTER_DYNAMIC], mapping->counts[COUNTER_HOLD]}};
  *VECTOR_PUSH(&planned->touched) = mapping;
  if (token_done(mapping->filled))
    mapping->filled.stream = NULL;
  else
    tokens_add(&planned->fills, mapping->filled);
}

struct mapping *plan_use(plan *planned, uintptr_t begin, size_t bytes) {
  struct mapping *found =
      bytes ? table_find_whole(planned->table, begin, bytes) : table_find(planned->table, begin, 0);
  if (found)
    plan_touch(planned, found);
  return found;
}

static void reset(plan *planned) {
  planned->table = &planned->operation->device->table;
  planned->table->last_plan++;
  table_begin_batch(planned->table);
  planned->inbound.count = planned->across.count = planned->outbound.count = 0;
  planned->bases.count = planned->offsets.count = planned->literals.count = 0;
  planned->fills.count = planned->last_users.count = 0;
  planned->touched.count = planned->attachments.count = 0;
  planned->created.count = planned->ended.count = planned->reused.count = 0;
  planned->overwrites = planned->reads_pointers = false;
  planned->unarrived.stream = NULL;
  planned->private_block = planned->bundles[0].whole = planned->bundles[1].whole = NULL;
  planned->freed_bytes = planned->recycled_bytes = 0;
}

static sluice_status plan_steps(plan *planned) {
  switch (planned->operation->construct.kind) {
  case CONSTRUCT_TARGET:
    SLUICE_TRY(plan_entry(planned));
    SLUICE_TRY(plan_arguments(planned));
    return plan_exit(planned, true);
  case CONSTRUCT_ENTER_DATA:
    return plan_entry(planned);
  case CONSTRUCT_EXIT_DATA:
    return plan_exit(planned, false);
  case CONSTRUCT_UPDATE:
    return plan_update(planned);
  case CONSTRUCT_COPY:
    plan_box(planned, &planned->operation->box, NULL, NULL);
    return SLUICE_OK;
  default:
    return SLUICE_OK;
  }
}

sluice_status plan_make(plan *planned) {
  reset(planned);
  SLUICE_TRY(plan_steps(planned));
  if (planned->outbound.count > 1)
    plan_merge_outbound(planned);
  return SLUICE_OK;
}

static void end_mapping(plan *planned, struct mapping *mapping, token last_use) {
  pool_return(mapping->block, last_use);
  table_remove(planned->table, mapping);
}

/* use_device_ptr and use_device_addr: the compiler reads the answer from its array of bases. */
static void return_addresses(plan *planned) {
  void **base = planned->operation->maps.bases;
  for (uint32_t i = 0; i < planned->operation->maps.count; i++) {
    if (!(planned->operation->maps.types[i] & TGT_MAP_RETURN))
      continue;
    struct item item = {.base = (uintptr_t)base[i], .type = planned->operation->maps.types[i]};
    uintptr_t host_base = plan_host_base(planned, &item);
    struct mapping *found =
        table_find(planned->table, (uintptr_t)planned->operation->maps.begins[i], 0);
    base[i] = found ? mapping_translate(found, host_base) : (void *)host_base;
  }
}

void plan_commit(plan *planned, token last_inbound, token last_step) {
  if (planned->operation->construct.kind == CONSTRUCT_ENTER_DATA)
    return_addresses(planned);
  VECTOR_FOREACH (attached, &planned->attachments)
    mapping_attach(attached->holder, attached->attachment);
  VECTOR_FOREACH (touched, &planned->touched) {
    struct mapping *mapping = *touched;
    if (mapping_ends(mapping)) {
      end_mapping(planned, mapping, last_step);
      continue;
    }
    memcpy(mapping->counts, mapping->draft.counts, sizeof mapping->counts);
    if (mapping->draft.filled)
      mapping->filled = last_inbound;
    tokens_add(&mapping->users, last_step);
  }
  if (planned->private_block)
    pool_return(planned->private_block, last_step);
  table_end_batch(planned->table);
}

void plan_abandon(plan *planned) {
  token last_use = {planned->recycled_bytes ? planned->stream : NULL, 0};
  if (last_use.stream)
    last_use.position = last_use.stream->reserved;
  VECTOR_FOREACH (touched, &planned->touched)
    if ((*touched)->draft.created)
      end_mapping(planned, *touched, last_use);
  if (planned->private_block)
    pool_return(planned->private_block, (token){0});
  table_end_batch(planned->table);
}

void plan_free(plan *planned) {
  void *arrays[] = {planned->items.items,    planned->inbound.items, planned->across.items,
                    planned->outbound.items, planned->bases.items,   planned->offsets.items,
                    planned->literals.items, planned->touched.items, planned->attachments.items,
                    planned->created.items,  planned->ended.items,   planned->reused.items};
  for (size_t i = 0; i < COUNT_OF(arrays); i++)
    free(arrays[i]);
  tokens_free(&planned->fills);
  tokens_free(&planned->last_users);
}
