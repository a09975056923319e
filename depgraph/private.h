/* What the edges (graph.c) and the address table (addresses.c) share. */
#ifndef DEPGRAPH_PRIVATE_H
#define DEPGRAPH_PRIVATE_H

#include "depgraph.h"
#include "support/idle.h"

typedef struct depgraph_edge {
  depgraph_node *successor;
  struct depgraph_edge *next;
} depgraph_edge;

/* Consecutive uses of one address that need no order among themselves; or one writer. A group lives
 * as long as it has members. */
typedef struct depgraph_group {
  LIST_HEAD(, depgraph_access) members;
  uint8_t kind;
  struct depgraph_address *address; /* null once no later node can depend on the group */
  depgraph_node *turn;              /* mutexinoutset: the member that became ready last */
} depgraph_group;

typedef struct depgraph_access {
  depgraph_node *node;
  depgraph_group *group;
  LIST_ENTRY(depgraph_access) in_group;
  struct depgraph_access *next_of_node;
} depgraph_access;

/* In the table while it has a group. */
typedef struct depgraph_address {
  uintptr_t address;
  depgraph_group *current, *previous;
  uint64_t written_in_epoch; /* equals the graph's outside_epoch until an outside sibling uses it */
  struct depgraph_address *next_in_bucket;
} depgraph_address;

/* One free list serves all four, so the steady state allocates nothing. */
typedef union depgraph_cell {
  union depgraph_cell *next_spare;
  depgraph_edge edge;
  depgraph_group group;
  depgraph_access access;
  depgraph_address address;
} depgraph_cell;

static inline depgraph_cell *cell_take(depgraph *graph) {
  depgraph_cell *cell = idle_end(graph->spare_cells, sizeof *cell);
  if (!cell)
    return heap_zeroed(sizeof *cell);
  graph->spare_cells = cell->next_spare;
  return cell;
}

static inline void cell_return(depgraph *graph, void *used) {
  depgraph_cell *cell = used;
  cell->next_spare = graph->spare_cells;
  graph->spare_cells = cell;
  idle_begin(cell, sizeof *cell);
}

/* Queues the node behind the current turn of each of its mutexinoutset groups. */
void depgraph_take_turn(depgraph *graph, depgraph_node *node, depgraph_effects *effects);
void depgraph_leave_groups(depgraph *graph, depgraph_node *node);

#endif
