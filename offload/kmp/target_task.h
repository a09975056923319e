/* Deferred target tasks. libomp never sees them.
 *
 * The body of such a task only gathers arguments and calls libomptarget. The front runs it at
 * creation, and that call finds a deferral waiting: it hands over an operation and returns. So
 * nothing reads the creator's frame later, and the task's memory is free again at once unless it
 * holds objects with destructors. */
#ifndef KMP_TARGET_TASK_H
#define KMP_TARGET_TASK_H

#include "kmp/frame.h"
#include "map/operation.h"

struct deferral {
  int32_t gtid;
  struct frame *frame; /* of the encountering task */
  struct device *device;
  depgraph_dependences dependences;
  bool has_destructor;
};

/* The deferral for the libomptarget call that is being made, or null if the call must block. */
const struct deferral *deferral_take(void);
void deferral_submit(const struct deferral *deferral, operation *op);
/* Returns once the operation is on its stream, for the program will queue its own work behind it.
 */
void deferral_issue(const struct deferral *deferral, operation *op);
/* The operation cannot be deferred after all: the compiler's code is about to run the host version.
 */
void deferral_cancel(const struct deferral *deferral);

/* The turnstiles of the in_reduction clauses of the kernel that this thread is about to launch. */
uint32_t target_task_take_reductions(void);
/* A nowait call has had to block. The next task of the same construct need not. */
void target_task_note_device_call(void);

int32_t target_task_marker(int32_t gtid, kmp_task *task);

static inline bool is_target_task(const kmp_task *task) {
  return task->routine == target_task_marker;
}

int32_t target_task_submit(int32_t gtid, kmp_task *task, depgraph_dependences dependences);

#endif
