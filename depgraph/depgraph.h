/* The dependence graph of one set of sibling tasks, and the filter that classes its edges.
 *
 * A device edge is satisfied once its predecessor has been issued: the predecessor's token joins
 * the successor's wait list. A host edge is satisfied once its predecessor has completed. A node
 * whose edges are all satisfied is appended to the caller's ready queue.
 *
 * The graph holds unfinished nodes only. It has no lock: the caller serialises all calls on it. */
#ifndef DEPGRAPH_H
#define DEPGRAPH_H

#include "token.h"

#include <sys/queue.h>

/* The values and the layout are those that compilers emit, so their lists need no conversion. */
enum depgraph_kind {
  DEPGRAPH_IN = 0x1,
  DEPGRAPH_OUT = 0x2,
  DEPGRAPH_INOUT = 0x3,
  DEPGRAPH_MUTEXINOUTSET = 0x4,
  DEPGRAPH_INOUTSET = 0x8,
  DEPGRAPH_ALL_MEMORY = 0x80,
};

typedef struct depgraph_dependence {
  uintptr_t address;
  size_t length;
  uint8_t kind;
} depgraph_dependence;

typedef struct depgraph_dependences {
  const depgraph_dependence *items;
  size_t count;
} depgraph_dependences;

/* Where a node runs. Devices of one family can wait on each other's tokens. */
typedef struct depgraph_device {
  int32_t number, family;
} depgraph_device;

#define DEPGRAPH_HOST ((depgraph_device){-1, -1})

/* The caller owns the memory. It zeroes a node before the first use and may reuse it afterwards. */
typedef struct depgraph_node {
  depgraph_device device;
  uint64_t sequence; /* creation order, from 1 */
  token token;       /* null until issued */
  token_set waits;   /* of its device-edge predecessors; final once it is ready */
  bool watched;      /* a host edge leaves it, so somebody must notice its completion */
  TAILQ_ENTRY(depgraph_node) in_graph;
  STAILQ_ENTRY(depgraph_node) in_queue;

  /* Private. */
  bool needs_turn;
  uint32_t blockers;       /* unsatisfied edges, and holds */
  uint64_t remaining;      /* see depgraph_remaining */
  uint64_t last_successor; /* its sequence; one edge per pair is enough */
  struct depgraph_edge *edges, *last_edge;
  struct depgraph_access *accesses;
} depgraph_node;

typedef STAILQ_HEAD(depgraph_queue, depgraph_node) depgraph_queue;

/* What a call asks of its caller. */
typedef struct depgraph_effects {
  depgraph_queue ready;
  token_set watch; /* issued nodes that have become watched */
} depgraph_effects;

typedef struct depgraph {
  TAILQ_HEAD(depgraph_nodes, depgraph_node) nodes; /* oldest first */
  uint64_t last_sequence;
  uint64_t device_edges, host_edges; /* ever made */
  /* If set, edges are only reported, and no node is ever blocked. */
  void (*report_edge)(const depgraph_node *from, const depgraph_node *to, bool is_device_edge);

  /* Private. */
  struct depgraph_address **buckets;
  unsigned bucket_bits;
  size_t address_count;
  uint64_t outside_epoch;
  uint64_t last_ranked; /* a sequence */
  depgraph_node *all_memory;
  union depgraph_cell *spare_cells;
} depgraph;

void depgraph_init(depgraph *graph);
/* The graph is empty. */
void depgraph_destroy(depgraph *graph);

static inline void depgraph_effects_init(depgraph_effects *effects) {
  STAILQ_INIT(&effects->ready);
  effects->watch = (token_set){0};
}

/* Adds a node with one hold and no edges. Give it its edges next, then release it. */
void depgraph_add(depgraph *graph, depgraph_node *node, depgraph_device device);

/* Orders the node after earlier siblings, and later siblings after it. */
void depgraph_depend(depgraph *graph, depgraph_node *node, depgraph_dependences dependences,
                     depgraph_effects *effects);
/* Orders it after earlier siblings only: it stands for a wait, or a task that is run elsewhere. */
void depgraph_follow(depgraph *graph, depgraph_node *node, depgraph_dependences dependences,
                     depgraph_effects *effects);
/* Orders it after every other node whose sequence lies in [first, last]. */
void depgraph_follow_range(depgraph *graph, depgraph_node *node, uint64_t first, uint64_t last,
                           depgraph_effects *effects);
/* Orders it after one other node. */
void depgraph_connect(depgraph *graph, depgraph_node *from, depgraph_node *to,
                      depgraph_effects *effects);

/* The cost of the longest path from an unissued node, its own included. A node is ranked once, when
 * a node without a rank is next asked about, so successors that are added after that do not count.
 */
uint64_t depgraph_remaining(depgraph *graph, const depgraph_node *node,
                            uint64_t (*cost)(const depgraph_node *));

/* Siblings outside the graph. Once a node has written an address, ordering after that node implies
 * ordering after every outside sibling that used the address earlier. Noting one returns whether it
 * has a predecessor in the graph. */
bool depgraph_note_outside(depgraph *graph, depgraph_dependences dependences);
bool depgraph_implies_outside(const depgraph *graph, depgraph_dependence dependence);

/* Whether one release would make it ready. */
static inline bool depgraph_is_only_held(const depgraph_node *node) {
  return node->blockers == 1 && !node->needs_turn;
}

/* Its unsatisfied edges and its holds. */
static inline unsigned depgraph_blockers(const depgraph_node *node) {
  return node->blockers;
}

/* Only unsatisfied ones. */
unsigned depgraph_edges_between(const depgraph_node *from, const depgraph_node *to);

/* Whether the next device node in order of creation depends on this unissued one. */
bool depgraph_precedes_next(const depgraph_node *node);

void depgraph_release(depgraph *graph, depgraph_node *node, depgraph_effects *effects);
void depgraph_issued(depgraph *graph, depgraph_node *node, token issued, depgraph_effects *effects);
/* Removes a ready node, issued or not. Everything on its wait list has completed too. */
void depgraph_completed(depgraph *graph, depgraph_node *node, depgraph_effects *effects);

#endif
