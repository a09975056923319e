/* Regions, barriers and mutual exclusion. Reductions need KMP_FORCE_REDUCTION=atomic. */
#include "edges.h"
#include "support/call.h"

#include <stdarg.h>

/* While libomp forks or joins, it calls some of its own entry points. */
static _Thread_local bool forking;

static void acquire_barriers(struct team *team) {
  __tsan_acquire(&team->barriers[0]);
  __tsan_acquire(&team->barriers[1]);
}

int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *dso);
extern void *__dso_handle;

/* A worker is in the last barrier of its region until it joins another team, or ends. */
static _Thread_local struct team *last_team;

static void leave_last_team(void *unused) {
  (void)unused;
  acquire_barriers(last_team);
}

static void join_as_worker(struct team *team) {
  if (last_team)
    leave_last_team(NULL);
  else
    __cxa_thread_atexit_impl(leave_last_team, NULL, &__dso_handle);
  last_team = team;
}

static void run_member(int32_t *gtid, int32_t *thread_number, struct team *team, void (*body)(void),
                       size_t count, ...) {
  void *words[CALL_REGISTER_WORDS + count];
  words[0] = gtid;
  words[1] = thread_number;
  va_list arguments;
  va_start(arguments, count);
  take_words(words + 2, count, arguments);
  va_end(arguments);

  struct record *interrupted = running, *member = running = implicit_record(team);
  bool was_forking = forking;
  forking = false;
  if (!was_forking)
    join_as_worker(team);
  __tsan_acquire(&team->forked);
  call_with_words(body, 2 + count, words);
  __tsan_release(&team->barriers[member->next_barrier]);
  forking = was_forking;
  running = interrupted;
}

static void fork_with(void (*fork)(const kmp_ident *, int32_t, kmp_microtask, ...),
                      const kmp_ident *where, size_t count, kmp_microtask body, va_list arguments) {
  enum { FIXED = 6 };
  struct team *team = heap_zeroed(sizeof *team);
  void *words[FIXED + count];
  words[0] = (void *)where;
  words[1] = (void *)(count + 3);
  words[2] = (void *)run_member;
  words[3] = team;
  words[4] = (void *)body;
  words[5] = (void *)count;
  take_words(words + FIXED, count, arguments);
  __tsan_release(&team->forked);
  bool was_forking = forking;
  forking = true;
  call_with_words((void (*)(void))fork, FIXED + count, words);
  forking = was_forking;
  acquire_barriers(team);
}

EXPORTED void __kmpc_fork_call(const kmp_ident *where, int32_t count, kmp_microtask body, ...) {
  va_list arguments;
  va_start(arguments, body);
  fork_with(LIBOMP(__kmpc_fork_call), where, count, body, arguments);
  va_end(arguments);
}

EXPORTED void __kmpc_fork_teams(const kmp_ident *where, int32_t count, kmp_microtask body, ...) {
  va_list arguments;
  va_start(arguments, body);
  fork_with(LIBOMP(__kmpc_fork_teams), where, count, body, arguments);
  va_end(arguments);
}

EXPORTED void __kmpc_serialized_parallel(const kmp_ident *where, int32_t gtid) {
  LIBOMP(__kmpc_serialized_parallel)(where, gtid);
  if (forking)
    return;
  struct record *only = implicit_record(heap_zeroed(sizeof(struct team)));
  only->interrupted = running;
  running = only;
}

EXPORTED void __kmpc_end_serialized_parallel(const kmp_ident *where, int32_t gtid) {
  LIBOMP(__kmpc_end_serialized_parallel)(where, gtid);
  if (forking)
    return;
  acquire_barriers(running->team);
  running = running->interrupted;
}

static point *arrive(void) {
  struct record *member = running_record();
  point *barrier = &member->team->barriers[member->next_barrier];
  member->next_barrier ^= 1;
  __tsan_release(barrier);
  return barrier;
}

EXPORTED void __kmpc_barrier(const kmp_ident *where, int32_t gtid) {
  point *barrier = arrive();
  LIBOMP(__kmpc_barrier)(where, gtid);
  __tsan_acquire(barrier);
}

EXPORTED int32_t __kmpc_cancel_barrier(const kmp_ident *where, int32_t gtid) {
  point *barrier = arrive();
  int32_t cancelled = LIBOMP(__kmpc_cancel_barrier)(where, gtid);
  __tsan_acquire(barrier);
  return cancelled;
}

EXPORTED void __kmpc_end_reduce(const kmp_ident *where, int32_t gtid, void *name) {
  point *barrier = arrive();
  LIBOMP(__kmpc_end_reduce)(where, gtid, name);
  __tsan_acquire(barrier);
}

static _Thread_local void (*copy_function)(void *, void *);
static _Thread_local point *copy_barrier;

/* It runs between two barriers. */
static void copy_private(void *to, void *from) {
  __tsan_acquire(copy_barrier);
  copy_function(to, from);
  __tsan_release(copy_barrier);
}

EXPORTED void __kmpc_copyprivate(const kmp_ident *where, int32_t gtid, size_t bytes, void *data,
                                 void (*copy)(void *, void *), int32_t is_source) {
  point *barrier = copy_barrier = arrive();
  copy_function = copy;
  LIBOMP(__kmpc_copyprivate)(where, gtid, bytes, data, copy_private, is_source);
  __tsan_acquire(barrier);
}

EXPORTED void __kmpc_critical(const kmp_ident *where, int32_t gtid, void *name) {
  LIBOMP(__kmpc_critical)(where, gtid, name);
  __tsan_acquire(name);
}

EXPORTED void __kmpc_end_critical(const kmp_ident *where, int32_t gtid, void *name) {
  __tsan_release(name);
  LIBOMP(__kmpc_end_critical)(where, gtid, name);
}

EXPORTED void __kmpc_ordered(const kmp_ident *where, int32_t gtid) {
  LIBOMP(__kmpc_ordered)(where, gtid);
  __tsan_acquire(&running_record()->team->ordered);
}

EXPORTED void __kmpc_end_ordered(const kmp_ident *where, int32_t gtid) {
  __tsan_release(&running->team->ordered);
  LIBOMP(__kmpc_end_ordered)(where, gtid);
}

EXPORTED void omp_set_lock(void *lock) {
  LIBOMP(omp_set_lock)(lock);
  __tsan_acquire(lock);
}

EXPORTED void omp_unset_lock(void *lock) {
  __tsan_release(lock);
  LIBOMP(omp_unset_lock)(lock);
}

/* Sluice takes the library that defines this for libomp. */
EXPORTED int kmp_get_library(void) {
  return LIBOMP(kmp_get_library)();
}
