/* The frame of a thread's initial task, which nothing wraps. */
#include "kmp/frame.h"

#include "kmp/bridge.h"
#include "kmp/front.h"
#include "kmp/group.h"
#include "kmp/host_uses.h"
#include "kmp/waits.h"
#include "sched/issue.h"
#include "sched/scope.h"

/* Unlike a pthread key's destructor, this runs before libomp forgets the thread, and in exit(). */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *dso);
extern void *__dso_handle;

_Thread_local struct frame *running_frame;
struct frame no_frame;

static _Thread_local struct frame initial;
static _Thread_local bool is_finished_at_exit;

bool frame_is_outermost(void) {
  return !running_frame || running_frame == &initial;
}

bool frame_finish_initial_task(void) {
  if (running_frame != &initial || issue_current()) /* exit() inside a region, task or kernel */
    return false;
  if (initial.has_gates || scope_count(initial.scope) || group_any_region_has_orphans()) {
    /* A detached task that nothing of ours depends on is libomp's to wait for, or not. */
    initial.has_detached = scope_holds(initial.scope);
    wait_as_barrier(llvm.thread(&nowhere), &initial);
  }
  return true;
}

static void at_thread_exit(void *unused) {
  (void)unused;
  if (frame_finish_initial_task() && initial.scope) {
    scope_dispose(initial.scope);
    initial.scope = NULL;
  }
  if (!scope_count(initial.scope))
    frame_free_host_uses(&initial);
  /* An older thread-local destructor may make more tasks. */
  is_finished_at_exit = false;
  initial.key = NULL;
}

static _Thread_local bool forks_with_tasks, has_lost_tasks;

static bool has_unfinished_tasks(const struct frame *frame) {
  bool any = scope_has_unfinished(frame->scope);
  for (const struct group *group = frame->group; group; group = group->outer)
    any |= group->state != 0;
  return any;
}

static void look_before_fork(void) {
  forks_with_tasks = group_any_region_has_orphans() || has_unfinished_tasks(&initial) ||
                     (running_frame && has_unfinished_tasks(running_frame));
}

static void abandon_tasks(struct frame *frame) {
  frame->scope = NULL;
  frame->group = NULL;
  frame->key = NULL; /* the next look for it takes the slow path */
  frame_forget_host_children(frame);
}

/* The parent's tasks are not the child's, and libomp starts afresh there. */
static void forget_after_fork(void) {
  has_lost_tasks |= forks_with_tasks;
  if (running_frame && running_frame != &no_frame)
    abandon_tasks(running_frame);
  abandon_tasks(&initial);
  group_forget_regions();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(look_before_fork, NULL, forget_after_fork);
}

struct frame *frame_of_initial_task(int32_t gtid, void **key) {
  if (has_lost_tasks && llvm.level() == 0)
    report_fatal(
        "the process forked with unfinished target tasks, so its child cannot make or wait "
        "for tasks; put a taskwait before the fork, or call exec in the child");
  if ((running_frame && running_frame != &initial) || !front_is_active() || llvm.level() > 0 ||
      llvm.in_explicit_task())
    return NULL;
  if (!is_finished_at_exit)
    __cxa_thread_atexit_impl(at_thread_exit, NULL, &__dso_handle);
  is_finished_at_exit = true;
  if (!initial.alone) {
    initial.alone = true;
    /* It may have made such tasks before the front was watching. */
    initial.has_detached = bridge_team_has_queue(gtid);
    if (initial.has_detached)
      host_uses_add_unknown(&initial.host_uses);
  }
  initial.key = key; /* a hard pause gives the thread a new initial task */
  return running_frame = &initial;
}
