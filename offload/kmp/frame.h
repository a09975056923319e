/* The front's record of one OpenMP task that is running on the host.
 *
 * The front wraps the body of every implicit and explicit task, so it knows when one ends. A task
 * that it has not wrapped (one started by gcc's entry points or before an image was registered, a
 * final task, or a descendant of those) has no frame: it is unmanaged, and its target tasks become
 * ordinary libomp tasks that block.
 *
 * A frame belongs to the thread that is running its task. */
#ifndef KMP_FRAME_H
#define KMP_FRAME_H

#include "base/llvm.h"
#include "kmp/lineage.h"

struct task_request {
  int32_t flags;
  uint32_t task_bytes, shared_bytes;
};

struct frame {
  void **key;          /* the task's llvm.task_slot */
  struct scope *scope; /* its unfinished target tasks; null until there has been one */
  struct group *group; /* the innermost taskgroup around it, or null */
  union {
    struct {
      struct frame *outer; /* to go back to, where no stack frame remembers that */
      kmp_task *shell;     /* see host_task.c */
    };
    struct task_request asked; /* until an explicit task is submitted */
    struct {
      kmp_task *stand_in;
      kmp_routine destructor;
    } loop;                                                                /* see taskloop.c */
    void (*duplicate)(kmp_task *copy, kmp_task *pattern, int32_t is_last); /* likewise */
  };
  kmp_routine routine;    /* the compiler's, for an explicit task */
  struct lineage lineage; /* in a team of several; an implicit task's only leads to the real one */

  /* Its host children, since it last waited for all of them. */
  struct host_uses *host_uses;
  uint16_t bridges; /* gates and probes, modulo 2^16 */
  bool has_gates : 1;
  bool has_detached : 1;
  bool has_long_kernels : 1; /* on the CPU device, going by its latest; see sharing.h */

  bool alone : 1; /* in a team of one, where libomp runs a ready task at once */
  bool is_explicit : 1;
  bool is_serialized_region : 1;
  bool is_target_task : 1; /* one that the front could not defer */
  bool is_detached : 1;
  bool is_counted : 1;  /* see host_task.c */
  bool is_tracked : 1;  /* and so are all its descendants; see lineage.h */
  bool has_mutexes : 1; /* see host_task.c */
};

extern _Thread_local struct frame *running_frame;
/* Stands in running_frame while libomp may call the front's entry points on its own behalf. */
extern struct frame no_frame;

struct frame *frame_of_initial_task(int32_t gtid, void **key);

/* Null if the running task is unmanaged. */
static inline struct frame *frame_current(int32_t gtid) {
  struct frame *frame = running_frame;
  void **key = llvm.task_slot(gtid);
  return frame && frame->key == key ? frame : frame_of_initial_task(gtid, key);
}

static inline struct lineage *frame_lineage(struct frame *frame) {
  return frame->is_explicit ? &frame->lineage : frame->lineage.parent;
}

/* Whether libomp may be holding a host child back. */
static inline bool frame_may_have_host_children(const struct frame *frame) {
  return !frame->alone || frame->has_gates || frame->has_detached;
}

static inline void frame_free_host_uses(struct frame *frame) {
  if (frame->host_uses)
    free(frame->host_uses);
  frame->host_uses = NULL;
}

static inline void frame_forget_host_children(struct frame *frame) {
  frame_free_host_uses(frame);
  frame->bridges = 0;
  frame->has_gates = frame->has_detached = false;
}

/* Whether the thread is in no task that the front has wrapped. */
bool frame_is_outermost(void);

/* Waits as at the end of the program. Returns false if the thread is not in its initial task. */
bool frame_finish_initial_task(void);

#endif
