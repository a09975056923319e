/* In a team of several, a gate is opened by a thread that may run its successor (see seat.h). Any
 * other thread rings a bell, a relay that posts the gate on a thread of the team. Sibling gates
 * share a bell, for most are opened without it.
 *
 * Protocol. The team's lock covers a bell and the pointer to it. A bell lives while its relay is
 * armed or running. The relay is rung for good once no gate is left that could ring it. */
#include "kmp/gate.h"

#include "base/lock.h"
#include "kmp/bridge.h"
#include "kmp/relay.h"
#include "kmp/seat.h"

struct gate {
  kmp_task task;
  struct errand errand;
  struct bell *bell;        /* in a team of several */
  struct gate **lone_owner; /* in a team of one: identifies its thread */
  bool is_detached;         /* read only by that thread */
};

/* The shell that hides the relays from the dependences and the taskwait of the gates' parent. */
struct bell {
  kmp_task task;
  struct team *team;
  struct lineage *parent;
  struct relay *relay; /* null while it is ringing */
  struct errands rung;
  unsigned gates, unready_gates;
};

static _Thread_local struct gate *gate_being_made;

static void open_lone_gate(void *argument) {
  struct gate *gate = argument;
  if (gate == gate_being_made) {
    gate_being_made = NULL; /* it has no successor yet */
  } else if (gate->lone_owner == &gate_being_made && gate->is_detached) {
    /* Fulfilled by its own team of one, libomp would run the host task right here, in the middle of
     * whatever this thread is doing. */
    llvm.complete_by_queue(&gate->task);
    return;
  }
  llvm.fulfill_event(gate->errand.event);
}

static void answer_bell(int32_t gtid, void *argument) {
  struct bell *bell = argument;
  lock(&bell->team->lock);
  bool is_needed = bell->unready_gates;
  unlock(&bell->team->lock);
  struct relay *next = is_needed ? relay_arm(gtid, bell->parent, answer_bell, bell) : NULL;

  lock(&bell->team->lock);
  bool has_news = !STAILQ_EMPTY(&bell->rung);
  team_post(bell->team, &bell->rung);
  if (bell->unready_gates) {
    bell->relay = next;
    next = NULL;
  }
  unlock(&bell->team->lock);
  if (next)
    relay_fire_here(next);
  if (has_news)
    seat_look_from_queue(gtid, bell->parent);
}

static void open_gate(void *argument) {
  struct gate *gate = argument;
  struct bell *bell = gate->bell;
  struct team *team = bell->team;
  bool opens_here = seat_may_run(team, &gate->errand);
  struct relay *relay = NULL;
  lock(&team->lock);
  if (!opens_here)
    STAILQ_INSERT_TAIL(&bell->rung, &gate->errand, link);
  if (--bell->unready_gates == 0 && bell->parent->bell == bell)
    bell->parent->bell = NULL;
  if (!opens_here || !bell->unready_gates) {
    relay = bell->relay;
    bell->relay = NULL;
  }
  unlock(&team->lock);
  if (relay)
    (opens_here ? relay_fire_here : relay_fire)(relay);
  if (opens_here)
    llvm.fulfill_event(gate->errand.event);
}

/* Each relay is a child of the one before, so libomp frees none until the bell has ended. */
static struct bell *share_bell(int32_t gtid, struct lineage *parent) {
  enum { MOST_GATES = 64 };
  struct team *team = own_seat->team;
  lock(&team->lock);
  struct bell *bell = parent->bell && parent->bell->gates < MOST_GATES ? parent->bell : NULL;
  if (bell) {
    bell->gates++;
    bell->unready_gates++;
  }
  unlock(&team->lock);
  if (bell)
    return bell;

  bell = (struct bell *)bridge_begin_shell(gtid, sizeof *bell);
  bell->team = team;
  bell->parent = parent;
  bell->relay = relay_arm(gtid, parent, answer_bell, bell);
  STAILQ_INIT(&bell->rung);
  bell->gates = bell->unready_gates = 1;
  bridge_end_shell(gtid, &bell->task);
  lock(&team->lock);
  parent->bell = bell;
  unlock(&team->lock);
  return bell;
}

static int32_t note_detached(int32_t gtid, kmp_task *task) {
  (void)gtid;
  ((struct gate *)task)->is_detached = true;
  return 0;
}

void gate_submit(int32_t gtid, struct frame *frame, uintptr_t address,
                 depgraph_dependences dependences) {
  struct gate *gate = (struct gate *)bridge_detached_task(gtid, frame, sizeof *gate, note_detached);
  gate->errand.event = llvm.completion_event(&nowhere, gtid, &gate->task);
  gate->is_detached = false;
  depgraph_dependence out = {.address = address, .kind = DEPGRAPH_INOUT};
  llvm.task_with_deps(&nowhere, gtid, &gate->task, 1, &out, 0, NULL);
  if (frame->alone) {
    gate->lone_owner = &gate_being_made;
    gate_being_made = gate;
    scope_call_after(frame->scope, dependences, (struct callback){open_lone_gate, gate});
    frame->has_gates |= gate_being_made != NULL;
    gate_being_made = NULL;
  } else {
    gate->errand.parent = frame_lineage(frame);
    gate->bell = share_bell(gtid, frame_lineage(frame));
    scope_call_after(frame->scope, dependences, (struct callback){open_gate, gate});
    frame->has_gates = true;
  }
}

static void post_event(int32_t gtid, void *argument) {
  struct errand *errand = argument;
  struct lineage *parent = errand->parent;
  struct errands one = STAILQ_HEAD_INITIALIZER(one);
  STAILQ_INSERT_TAIL(&one, errand, link);
  lock(&own_seat->team->lock);
  team_post(own_seat->team, &one);
  unlock(&own_seat->team->lock);
  seat_look_from_queue(gtid, parent);
}

void *gate_before_event(int32_t gtid, struct errand *errand) {
  kmp_task *shell = bridge_begin_shell(gtid, sizeof *shell);
  struct relay *relay = relay_arm(gtid, errand->parent, post_event, errand);
  bridge_end_shell(gtid, shell);
  return relay_event(relay);
}
