/* Gives each implicit task a frame, and makes the end of its region wait for its target tasks. */
#include "base/thread.h"
#include "kmp/frame.h"
#include "kmp/group.h"
#include "kmp/seat.h"
#include "kmp/waits.h"
#include "sched/scope.h"
#include "support/call.h"

#include <stdarg.h>

static void end_implicit_task(int32_t gtid, struct frame *frame) {
  wait_as_barrier(gtid, frame);
  if (frame->scope)
    scope_dispose(frame->scope);
  running_frame = frame->outer;
}

static void before_region(void) {
  if (running_frame && running_frame->has_gates && running_frame->alone)
    wait_before_region(running_frame);
}

/* The body and its arguments travel as arguments, so a worker reads nothing from the primary
 * thread's stack that it would not have read anyway. `team` is null for a league. */
static void run_implicit_task(int32_t *gtid, int32_t *thread_number, void (*body)(void),
                              struct team *team, size_t count, ...) {
  void *words[CALL_REGISTER_WORDS + count];
  words[0] = gtid;
  words[1] = thread_number;
  va_list arguments;
  va_start(arguments, count);
  take_words(words + 2, count, arguments);
  va_end(arguments);

  struct frame frame = {.key = llvm.task_slot(*gtid),
                        .outer = running_frame,
                        .alone = !team || llvm.team_size() == 1};
  if (!frame.alone) {
    seat_take(group_seat_of_region(), team);
    frame.lineage.parent = &own_seat->root;
    frame.is_tracked = llvm.can_cancel();
  }
  running_frame = &frame;
  call_with_words(body, 2 + count, words);
  end_implicit_task(*gtid, &frame);
}

static void fork_with(void (*fork)(void), struct team *team, const kmp_ident *where, size_t count,
                      kmp_microtask body, va_list arguments) {
  enum { FIXED = 6 };
  void *words[CALL_REGISTER_WORDS + count];
  words[0] = (void *)where;
  words[1] = (void *)(count + 3);
  words[2] = (void *)run_implicit_task;
  words[3] = (void *)body;
  words[4] = team;
  words[5] = (void *)count;
  take_words(words + FIXED, count, arguments);
  before_region();
  struct frame *running = running_frame;
  struct seat *seat = own_seat;
  running_frame = &no_frame;
  call_with_words(fork, FIXED + count, words);
  own_seat = seat;
  running_frame = running;
}

void front_fork_call(const kmp_ident *where, int32_t count, kmp_microtask body, ...) {
  va_list arguments;
  va_start(arguments, body);
  struct team team;
  team_init(&team);
  if (frame_is_outermost()) /* not a worker that leads a team of a league */
    thread_note_offloading();
  fork_with(llvm.fork_call, &team, where, count, body, arguments);
  va_end(arguments);
}

void front_fork_teams(const kmp_ident *where, int32_t count, kmp_microtask body, ...) {
  va_list arguments;
  va_start(arguments, body);
  fork_with(llvm.fork_teams, NULL, where, count, body, arguments);
  va_end(arguments);
}

void front_serialized_parallel(const kmp_ident *where, int32_t gtid) {
  before_region();
  llvm.serialized_parallel(where, gtid);
  if (running_frame == &no_frame)
    return;
  SERVING_OTHER("parallel region", where);
  struct frame *frame = heap_checked(malloc(sizeof *frame));
  *frame = (struct frame){.key = llvm.task_slot(gtid),
                          .outer = running_frame,
                          .alone = true,
                          .is_serialized_region = true};
  running_frame = frame;
}

void front_end_serialized_parallel(const kmp_ident *where, int32_t gtid) {
  struct frame *frame = running_frame;
  if (frame && frame->is_serialized_region && frame->key == llvm.task_slot(gtid)) {
    end_implicit_task(gtid, frame);
    free(frame);
  }
  llvm.end_serialized_parallel(where, gtid);
}

void front_fork_call_if(const kmp_ident *where, int32_t count, kmp_microtask body,
                        int32_t condition, void *argument) {
  (void)count;
  if (condition) {
    front_fork_call(where, argument != NULL, body, argument);
    return;
  }
  int32_t gtid = llvm.thread(where), thread_number = 0;
  front_serialized_parallel(where, gtid);
  body(&gtid, &thread_number, argument);
  front_end_serialized_parallel(where, gtid);
}
