/* Edges between libomp's tasks and Sluice's nodes. Edges between two host tasks stay libomp's.
 *
 * Device to host: the host task also depends on a gate, a detached task whose event is fulfilled
 * when the device predecessors have completed. Host to device: the node is held until a probe runs,
 * an empty task with the node's dependences.
 *
 * A probe does its work in its destructor, which libomp runs even if it cancels the task. */
#ifndef KMP_BRIDGE_H
#define KMP_BRIDGE_H

#include "kmp/frame.h"
#include "sched/scope.h"

int32_t bridge_empty_routine(int32_t gtid, kmp_task *task);
/* An empty libomp task of `bytes` that calls `destructor`, if not null, when it ends. */
kmp_task *bridge_task(int32_t gtid, int32_t flags, size_t bytes, kmp_routine destructor);
/* Runs where it becomes ready. Untied, so that no scheduling constraint keeps a thread from
 * finishing it. */
kmp_task *bridge_detached_task(int32_t gtid, const struct frame *parent, size_t bytes,
                               kmp_routine destructor);
/* An undeferred task of `bytes`, so that what is made in between has a parent of its own. */
kmp_task *bridge_begin_shell(int32_t gtid, size_t bytes);
void bridge_end_shell(int32_t gtid, kmp_task *shell);

/* A wait during which the thread runs libomp's tasks. Begin it, give the callback to whoever ends
 * it (from any thread, or at once), then sit it out. */
struct vigil {
  atomic_bool over;
  void *event; /* in a team of one */
};

struct callback vigil_begin(int32_t gtid, const struct frame *frame, struct vigil *vigil);
void vigil_sit_out(int32_t gtid, struct frame *frame, struct vigil *vigil);

/* Submits a host task that has predecessors in the frame's scope. */
int32_t bridge_to_host(const kmp_ident *where, int32_t gtid, struct frame *frame, kmp_task *task,
                       depgraph_dependences dependences);

static inline bool bridge_names_mutex(depgraph_dependences dependences) {
  for (size_t i = 0; i < dependences.count; i++)
    if (dependences.items[i].kind == DEPGRAPH_MUTEXINOUTSET)
      return true;
  return false;
}

void bridge_note_host_task(struct frame *frame, depgraph_dependences dependences);
/* Adds an operation to the frame's scope, behind its host predecessors if it may have any. */
void bridge_to_device(int32_t gtid, struct frame *frame, const operation *op,
                      depgraph_dependences dependences);
/* Keeps the scope from becoming empty until the host children with dependences have completed. */
void bridge_hold_for_host_children(int32_t gtid, struct frame *frame);

/* libomp gives a team of one a task queue only once it may have to hold a task back. */
bool bridge_team_has_queue(int32_t gtid);
/* A workaround for libomp's barrier, and what it must know. */
void bridge_note_detachable(const struct frame *parent);
void bridge_before_lone_barrier(int32_t gtid);

/* libomp overwrites the lists that it is given. This copy has room for one more, and lasts until
 * the thread asks for another. */
depgraph_dependence *bridge_copy(depgraph_dependences dependences);

#endif
