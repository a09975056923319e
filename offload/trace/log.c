/* Protocol. One lock covers the buffer that is being filled and the count of operations, so records
 * are in the order of their numbers. It is a leaf. The writer swaps that buffer for its own empty
 * one, and never waits for the program. */
#include "trace/log.h"

#include "base/lock.h"

enum {
  FULL_BYTES = 1 << 20,
  PERIOD_NS = 5000000,        /* about as much is lost if the program is killed */
  IDLE_PERIOD_NS = 100000000, /* while there are only the device's times to look for */
};

typedef VECTOR(char) buffer;

static pthread_mutex_t log_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t wanted = PTHREAD_COND_INITIALIZER, emptied = PTHREAD_COND_INITIALIZER;
static buffer filling, draining;
static uint64_t last_id;
static uint32_t last_thread;
static bool closed, writer_is_idle;

static _Thread_local uint32_t this_thread;

uint64_t log_append(const record *appended, const depgraph_dependence *dependences) {
  size_t list_bytes = appended->dependence_count * sizeof *dependences;
  lock(&log_lock);
  while (filling.count >= FULL_BYTES && !closed)
    pthread_cond_wait(&emptied, &log_lock);
  if (!this_thread)
    this_thread = ++last_thread;
  uint64_t id = appended->type == RECORD_OPERATION ? ++last_id : appended->op.id;
  size_t before = filling.count, after = before + sizeof *appended + list_bytes;
  if (!closed) {
    VECTOR_RESERVE(&filling, after);
    record *copy = (record *)(filling.items + before);
    *copy = *appended;
    copy->thread = this_thread;
    copy->op.id = id;
    if (list_bytes)
      memcpy(copy + 1, dependences, list_bytes);
    filling.count = after;
  }
  bool wakes = writer_is_idle || (before < FULL_BYTES / 2 && after >= FULL_BYTES / 2);
  writer_is_idle = false;
  unlock(&log_lock);
  if (wakes)
    pthread_cond_signal(&wanted);
  return id;
}

bool log_drain(void (*take)(const record *, const depgraph_dependence *)) {
  static bool had_records;
  lock(&log_lock);
  writer_is_idle = !had_records && !filling.count;
  if (filling.count < FULL_BYTES / 2 && !closed)
    wait_until(&wanted, &log_lock, monotonic_ns() + (writer_is_idle ? IDLE_PERIOD_NS : PERIOD_NS));
  writer_is_idle = false;
  had_records = filling.count;
  buffer taken = filling;
  filling = draining;
  bool open = !closed;
  unlock(&log_lock);
  pthread_cond_broadcast(&emptied);

  for (size_t at = 0; at < taken.count;) {
    const record *next = (const record *)(taken.items + at);
    take(next, (const depgraph_dependence *)(next + 1));
    at += sizeof *next + next->dependence_count * sizeof(depgraph_dependence);
  }
  taken.count = 0;
  draining = taken;
  return open;
}

void log_close(void) {
  lock(&log_lock);
  closed = true;
  unlock(&log_lock);
  pthread_cond_signal(&wanted);
}
