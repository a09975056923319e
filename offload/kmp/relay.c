#include "kmp/relay.h"

#include "kmp/bridge.h"

struct relay {
  kmp_task task;
  void *event;
};

struct successor {
  kmp_task task;
  struct lineage *held;
  relay_function function;
  void *argument;
};

static int32_t make_call(int32_t gtid, kmp_task *task) {
  const struct successor *successor = (struct successor *)task;
  successor->function(gtid, successor->argument);
  lineage_drop(successor->held);
  return 0;
}

static void submit_in_order(int32_t gtid, kmp_task *task, const struct relay *relay) {
  depgraph_dependence order = {.address = (uintptr_t)relay, .kind = DEPGRAPH_INOUT};
  llvm.task_with_deps(&nowhere, gtid, task, 1, &order, 0, NULL);
}

/* The detached task is untied, so that any thread may take its end from a queue. */
struct relay *relay_arm(int32_t gtid, struct lineage *held, relay_function function,
                        void *argument) {
  struct relay *relay = (struct relay *)bridge_task(gtid, KMP_TASK_UNQUEUED | KMP_TASK_DETACHABLE,
                                                    sizeof *relay, NULL);
  relay->event = llvm.completion_event(&nowhere, gtid, &relay->task);
  submit_in_order(gtid, &relay->task, relay);

  struct successor *successor = (struct successor *)bridge_task(
      gtid, KMP_TASK_UNQUEUED | KMP_TASK_TIED, sizeof *successor, make_call);
  successor->held = held;
  successor->function = function;
  successor->argument = argument;
  lineage_hold(held);
  submit_in_order(gtid, &successor->task, relay);
  return relay;
}

void relay_fire(void *relay) {
  llvm.complete_by_queue(&((struct relay *)relay)->task);
}

void relay_fire_here(void *relay) {
  llvm.fulfill_event(relay_event(relay));
}

void *relay_event(const struct relay *relay) {
  return relay->event;
}
