/* An unfinished deferred operation, or a wait for some. */
#ifndef SCHED_NODE_H
#define SCHED_NODE_H

#include "depgraph/depgraph.h"
#include "map/operation.h"

struct node {
  depgraph_node vertex;
  struct scope *scope;
  bool awaited; /* the scope's owner wants to hear of its progress */

  /* A host node. */
  void (*when_ready)(void *);
  void *argument;

  /* A device node. If it was issued at creation, only `construct` and `device` are filled in. */
  operation operation;
  operation_storage storage;
  /* Postponed by the same token as this one. They would likely postpone each other again, so they
   * are tried one at a time. */
  depgraph_queue line;

  /* In a stream's flight list: until its own position, or, if unissued, the one it is waiting for.
   */
  uint64_t flight_position;
  TAILQ_ENTRY(node) in_flight;
  struct node *next_spare;
};

static inline struct node *node_of(depgraph_node *vertex) {
  return (struct node *)vertex;
}

#endif
