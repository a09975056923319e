/* An unfinished deferred operation, or a wait for some. */
#ifndef SCHED_NODE_H
#define SCHED_NODE_H

#include "depgraph/depgraph.h"
#include "device/stream.h"
#include "map/operation.h"
#include "trace/trace.h"

struct node {
  depgraph_node vertex;
  struct scope *scope;
  bool awaited;    /* the scope's owner wants to hear of its progress */
  bool is_steered; /* see steering.h */
  bool is_delayed; /* see delayed.h */
  bool has_turn;   /* see order.h */

  /* A host node. */
  void (*when_ready)(void *);
  void *argument;

  /* A device node. If it was issued at creation, only `construct` and `device` are filled in. */
  operation operation;
  operation_storage storage;
  bool runs_in_place; /* whoever starts it waits for it */
  /* Postponed by the same token as this one. They would likely postpone each other again, so they
   * are tried one at a time. */
  depgraph_queue line;

  /* In a stream's flight list: until its own position, or, if unissued, the one it is waiting for.
   */
  uint64_t flight_position;
  TAILQ_ENTRY(node) in_flight;
  struct node *next_spare;

  struct steered {
    uint64_t number;
    uint64_t remaining_ns;   /* set when it becomes ready, if the policy has a priority */
    atomic_size_t *unissued; /* counts it, if not null */
    traced op;
    enum trace_reason delayed_for;
    uint64_t delayed_since_ns; /* 0 if it has not been */
  } steered;
};

static inline bool vertex_is_finished(const depgraph_node *vertex) {
  return vertex->token.stream && token_done(vertex->token);
}

static inline struct node *node_of(depgraph_node *vertex) {
  return (struct node *)vertex;
}

#endif
