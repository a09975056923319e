/* taskloop. libomp copies the compiler's pattern task, frame and all, once for each chunk. */
#include "kmp/bridge.h"
#include "kmp/front.h"
#include "kmp/host_task.h"

struct loop {
  const kmp_ident *where;
  int32_t gtid;
  int condition;
  uint64_t *lower, *upper; /* inside the pattern */
  int64_t stride;
  int schedule;
  uint64_t grain;
  int strict;
  void *duplicate;
};

static void run(const struct loop *loop, kmp_task *pattern) {
  enum { NO_GROUP = 1 };
  llvm.taskloop(loop->where, loop->gtid, pattern, loop->condition, loop->lower, loop->upper,
                loop->stride, NO_GROUP, loop->schedule, loop->grain, loop->strict, loop->duplicate);
}

/* The stand-in shares what the pattern's private objects own, so only its copies are destroyed. */
static int32_t destroy_copy(int32_t gtid, kmp_task *task) {
  const struct frame *frame = host_task_frame(task);
  return task == frame->loop.stand_in ? 0 : frame->loop.destructor(gtid, task);
}

/* In a team of one, libomp takes each chunk off its parent's count of unfinished children without
 * having put it on, if that count is not 0. So the chunks get a parent with no other children. */
static void run_under_own_parent(struct loop loop, kmp_task *pattern) {
  struct task_request asked = host_task_frame(pattern)->asked;
  kmp_task *parent = bridge_begin_shell(loop.gtid, sizeof *parent);
  size_t shared_bytes = sizeof(struct frame) + asked.shared_bytes;
  kmp_task *stand_in = llvm.task_alloc(loop.where, loop.gtid, asked.flags, asked.task_bytes,
                                       shared_bytes, pattern->routine);
  struct frame *frame = memcpy(stand_in->shareds, host_task_frame(pattern), shared_bytes);
  memcpy(stand_in, pattern, asked.task_bytes);
  stand_in->shareds = frame + 1;
  stand_in->destructor = destroy_copy;
  frame->loop.stand_in = stand_in;
  frame->loop.destructor = pattern->destructor;
  loop.lower = (uint64_t *)((char *)stand_in + ((char *)loop.lower - (char *)pattern));
  loop.upper = (uint64_t *)((char *)stand_in + ((char *)loop.upper - (char *)pattern));
  run(&loop, stand_in);
  bridge_end_shell(loop.gtid, parent);

  llvm.begin_undeferred(loop.where, loop.gtid, pattern);
  llvm.complete_undeferred(loop.where, loop.gtid, pattern);
}

static void track_copy(kmp_task *copy, kmp_task *pattern, int32_t is_last) {
  const struct frame *frame = host_task_frame(pattern);
  if (frame->duplicate)
    frame->duplicate(copy, pattern, is_last);
  lineage_track(copy);
}

void front_taskloop_5(const kmp_ident *where, int32_t gtid, kmp_task *pattern, int condition,
                      uint64_t *lower, uint64_t *upper, int64_t stride, int no_group, int schedule,
                      uint64_t grain, int strict, void *duplicate) {
  struct loop loop = {where,  gtid,     condition, lower,  upper,
                      stride, schedule, grain,     strict, duplicate};
  struct frame *parent = frame_current(gtid), *frame = host_task_frame(pattern);
  if (!no_group)
    front_taskgroup(where, gtid);
  if (frame)
    frame->group = parent->group;
  if (frame && frame->is_tracked) {
    host_task_seal(pattern);
    frame->duplicate = duplicate;
    loop.duplicate = track_copy;
  }
  if (frame && parent->alone && frame_may_have_host_children(parent))
    run_under_own_parent(loop, pattern);
  else
    run(&loop, pattern);
  if (!no_group)
    front_end_taskgroup(where, gtid);
}

void front_taskloop(const kmp_ident *where, int32_t gtid, kmp_task *pattern, int condition,
                    uint64_t *lower, uint64_t *upper, int64_t stride, int no_group, int schedule,
                    uint64_t grain, void *duplicate) {
  front_taskloop_5(where, gtid, pattern, condition, lower, upper, stride, no_group, schedule, grain,
                   0, duplicate);
}
