/* The producer sits out a vigil, for only a thread of its team can run the probes. libomp's waits
 * have no deadline, so another thread watches the scope meanwhile, on the producer's behalf. */
#include "kmp/patience.h"

#include "base/thread.h"
#include "kmp/bridge.h"
#include "trace/clock.h"

#include <sys/param.h>

enum { PATIENCE_MS = 2000, FIRST_LIMIT_KIB = 24 << 10 };

/* It stays raised, or a loop would lose that time in every round. */
static _Thread_local unsigned doublings;

/* Roughly. A held node also has a probe in libomp. */
static size_t kibibytes(const struct scope *scope) {
  return scope_count(scope) + 2 * scope_holds(scope);
}

struct watch {
  struct scope *scope;
  size_t enough_kib;
  struct callback end_vigil;
};

static void watch_scope(void *argument) {
  enum { FIRST_NAP_US = 100, LONGEST_NAP_US = 20000 };
  const struct watch *watch = argument;
  size_t least = SIZE_MAX;
  uint64_t deadline = 0;
  for (unsigned nap = FIRST_NAP_US; scope_holds(watch->scope); nap = MIN(2 * nap, LONGEST_NAP_US)) {
    usleep(nap);
    scope_finish_issued(watch->scope);
    size_t now = kibibytes(watch->scope);
    if (now < least) {
      least = now;
      deadline = monotonic_ns() + PATIENCE_MS * UINT64_C(1000000);
    } else if (now <= watch->enough_kib || monotonic_ns() > deadline) {
      break;
    }
  }
  watch->end_vigil.function(watch->end_vigil.argument);
}

void wait_with_patience(int32_t gtid, struct frame *frame) {
  size_t limit = (size_t)FIRST_LIMIT_KIB << doublings;
  if (kibibytes(frame->scope) < limit)
    return;
  struct vigil vigil;
  struct watch watch = {frame->scope, limit / 4 * 3, vigil_begin(gtid, frame, &vigil)};
  pthread_t watcher;
  bool is_watched = !thread_start(&watcher, "sluice-patience", "", watch_scope, &watch);
  if (!is_watched)
    watch.end_vigil.function(watch.end_vigil.argument);
  vigil_sit_out(gtid, frame, &vigil);
  if (is_watched)
    pthread_join(watcher, NULL);
  doublings += scope_holds(frame->scope) && kibibytes(frame->scope) > watch.enough_kib;
}
