/* Turns dependence lists into edges.
 *
 * The uses of an address form a sequence of groups. A node joins the current group if it may run
 * beside that group's members, and then depends on the previous group. Otherwise it depends on the
 * current group and starts the next. */
#include "private.h"
#include "support/hash.h"

enum { FIRST_BUCKET_BITS = 4 };

static size_t bucket_count(const depgraph *graph) {
  return graph->buckets ? (size_t)1 << graph->bucket_bits : 0;
}

/* The link that points at the address's record, or that would. The table has buckets. */
static depgraph_address **link_to(const depgraph *graph, uintptr_t address) {
  depgraph_address **link = &graph->buckets[hash_address(address, graph->bucket_bits)];
  while (*link && (*link)->address != address)
    link = &(*link)->next_in_bucket;
  return link;
}

static depgraph_address *find(const depgraph *graph, uintptr_t address) {
  return graph->address_count ? *link_to(graph, address) : NULL;
}

static void grow_table(depgraph *graph) {
  depgraph_address **old = graph->buckets;
  size_t old_count = bucket_count(graph);
  graph->bucket_bits = old ? graph->bucket_bits + 2 : FIRST_BUCKET_BITS;
  graph->buckets = heap_zeroed(sizeof(void *) << graph->bucket_bits);
  for (size_t i = 0; i < old_count; i++) {
    for (depgraph_address *record = old[i], *next; record; record = next) {
      next = record->next_in_bucket;
      record->next_in_bucket = NULL;
      *link_to(graph, record->address) = record;
    }
  }
  free(old);
}

static depgraph_address *find_or_add(depgraph *graph, uintptr_t address) {
  if (2 * graph->address_count >= bucket_count(graph))
    grow_table(graph);
  depgraph_address **link = link_to(graph, address);
  if (!*link) {
    *link = &cell_take(graph)->address;
    **link = (depgraph_address){.address = address};
    graph->address_count++;
  }
  return *link;
}

/* No later node will depend on this group directly. */
static void unlist(depgraph *graph, depgraph_group *group) {
  depgraph_address *record = group->address;
  if (!record)
    return;
  group->address = NULL;
  *(record->current == group ? &record->current : &record->previous) = NULL;
  if (record->current || record->previous)
    return;
  *link_to(graph, record->address) = record->next_in_bucket;
  graph->address_count--;
  cell_return(graph, record);
}

static void follow_group(depgraph *graph, const depgraph_group *group, depgraph_node *node,
                         depgraph_effects *effects) {
  if (!group)
    return;
  depgraph_access *member;
  LIST_FOREACH (member, &group->members, in_group)
    depgraph_connect(graph, member->node, node, effects);
}

static bool may_join(const depgraph_group *group, uint8_t kind) {
  return group && group->kind == kind && !(kind & DEPGRAPH_OUT);
}

static void use_address(depgraph *graph, depgraph_node *node, depgraph_dependence dependence,
                        depgraph_effects *effects) {
  depgraph_address *record = find_or_add(graph, dependence.address);
  depgraph_group *group = record->current;
  uint8_t kind = dependence.kind;
  if (group && LIST_FIRST(&group->members)->node == node) {
    if (group->kind == kind || (group->kind & DEPGRAPH_OUT))
      return;
    kind = DEPGRAPH_INOUT; /* two kinds on one address conflict with every kind */
  }
  if (may_join(group, kind)) {
    follow_group(graph, record->previous, node, effects);
  } else {
    follow_group(graph, group, node, effects);
    if (record->previous)
      record->previous->address = NULL;
    record->previous = group;
    record->current = group = &cell_take(graph)->group;
    *group = (depgraph_group){.kind = kind, .address = record};
  }
  if (kind & DEPGRAPH_OUT)
    record->written_in_epoch = graph->outside_epoch;
  node->needs_turn |= kind == DEPGRAPH_MUTEXINOUTSET;

  depgraph_access *access = &cell_take(graph)->access;
  *access = (depgraph_access){.node = node, .group = group, .next_of_node = node->accesses};
  node->accesses = access;
  LIST_INSERT_HEAD(&group->members, access, in_group);
}

static bool names_all_memory(depgraph_dependences dependences) {
  for (size_t i = 0; i < dependences.count; i++)
    if (dependences.items[i].kind & DEPGRAPH_ALL_MEMORY)
      return true;
  return false;
}

/* Walks the nodes since the last omp_all_memory, not the table, which may be large and empty. */
static void follow_all_memory(depgraph *graph, depgraph_node *node, bool supersede,
                              depgraph_effects *effects) {
  depgraph_node *earlier;
  TAILQ_FOREACH_REVERSE (earlier, &graph->nodes, depgraph_nodes, in_graph) {
    if (earlier == graph->all_memory)
      break;
    if (earlier->accesses)
      depgraph_connect(graph, earlier, node, effects);
    for (depgraph_access *use = earlier->accesses; use && supersede; use = use->next_of_node)
      unlist(graph, use->group);
  }
}

void depgraph_depend(depgraph *graph, depgraph_node *node, depgraph_dependences dependences,
                     depgraph_effects *effects) {
  if (dependences.count && graph->all_memory)
    depgraph_connect(graph, graph->all_memory, node, effects);
  if (names_all_memory(dependences)) {
    follow_all_memory(graph, node, true, effects);
    graph->all_memory = node;
    return;
  }
  for (size_t i = 0; i < dependences.count; i++)
    use_address(graph, node, dependences.items[i], effects);
}

/* What a use from outside depends on. It cannot take turns with a mutexinoutset group, so it goes
 * after it. */
static const depgraph_group *group_before(const depgraph_address *record, uint8_t kind) {
  if (!record)
    return NULL;
  bool beside = kind != DEPGRAPH_MUTEXINOUTSET && may_join(record->current, kind);
  return beside ? record->previous : record->current;
}

void depgraph_follow(depgraph *graph, depgraph_node *node, depgraph_dependences dependences,
                     depgraph_effects *effects) {
  if (dependences.count && graph->all_memory)
    depgraph_connect(graph, graph->all_memory, node, effects);
  if (names_all_memory(dependences)) {
    follow_all_memory(graph, node, false, effects);
    return;
  }
  for (size_t i = 0; i < dependences.count; i++) {
    const depgraph_address *record = find(graph, dependences.items[i].address);
    follow_group(graph, group_before(record, dependences.items[i].kind), node, effects);
  }
}

bool depgraph_note_outside(depgraph *graph, depgraph_dependences dependences) {
  bool preceded = dependences.count && graph->all_memory;
  if (names_all_memory(dependences)) {
    graph->outside_epoch++;
    preceded |= graph->address_count > 0;
  }
  for (size_t i = 0; i < dependences.count; i++) {
    depgraph_address *record = find(graph, dependences.items[i].address);
    if (record)
      record->written_in_epoch = 0;
    preceded |= group_before(record, dependences.items[i].kind) != NULL;
  }
  return preceded;
}

bool depgraph_implies_outside(const depgraph *graph, depgraph_dependence dependence) {
  const depgraph_address *record = find(graph, dependence.address);
  return record && !(dependence.kind & DEPGRAPH_ALL_MEMORY) &&
         record->written_in_epoch == graph->outside_epoch;
}

/* Turns follow the order in which nodes become ready, which is the same in every group. So they
 * form no cycle, and a member that waits for something else holds up no other. */
void depgraph_take_turn(depgraph *graph, depgraph_node *node, depgraph_effects *effects) {
  node->needs_turn = false;
  for (depgraph_access *use = node->accesses; use; use = use->next_of_node) {
    if (use->group->kind != DEPGRAPH_MUTEXINOUTSET)
      continue;
    if (use->group->turn)
      depgraph_connect(graph, use->group->turn, node, effects);
    use->group->turn = node;
  }
}

void depgraph_leave_groups(depgraph *graph, depgraph_node *node) {
  if (graph->all_memory == node)
    graph->all_memory = NULL;
  for (depgraph_access *use = node->accesses, *next; use; use = next) {
    depgraph_group *group = use->group;
    next = use->next_of_node;
    LIST_REMOVE(use, in_group);
    cell_return(graph, use);
    if (group->turn == node)
      group->turn = NULL;
    if (LIST_EMPTY(&group->members)) {
      unlist(graph, group);
      cell_return(graph, group);
    }
  }
}
