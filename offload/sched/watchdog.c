/* Protocol. The watchdog's lock covers the lists, the notes and the thread's state. It is taken
 * before a scope's lock. The thread takes no device's lock and asks a driver only by polling, so
 * whatever has stalled does not stall it too. */
#include "sched/watchdog.h"

#include "base/lock.h"
#include "base/thread.h"
#include "device/numbers.h"
#include "sched/failure.h"
#include "sched/stall.h"
#include "support/hash.h"
#include "trace/clock.h"

#include <stdio.h>

struct blocking {
  const operation *op;
  TAILQ_ENTRY(blocking) link;
};

static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, scope) scopes = TAILQ_HEAD_INITIALIZER(scopes);
static TAILQ_HEAD(, blocking) blocked = TAILQ_HEAD_INITIALIZER(blocked);

static pthread_t watcher;
static enum { WATCHER_NONE, WATCHER_RUNNING, WATCHER_STOPPING } watcher_state;
static pthread_cond_t watcher_wanted = PTHREAD_COND_INITIALIZER;

static void watch(void *unused);

/* With the lock. */
static void ensure_watcher(void) {
  if (watcher_state != WATCHER_NONE)
    return;
  if (thread_start(&watcher, "sluice-watchdog", "", watch, NULL))
    report_fatal("SLUICE_WATCHDOG: %s", failure_cause());
  watcher_state = WATCHER_RUNNING;
}

/* Host tasks are libomp's, so their names are kept here, each until its slot is needed again. They
 * are copies, for a library may be unloaded. */
enum { NOTE_BITS = 12 };

static struct note {
  /* The place of a scope and an address, or a scope's number and a node's sequence. */
  uint64_t owner, key;
  uint64_t age;
  char host_task[232];
} notes[1 << NOTE_BITS]; /* a host task may come before the watchdog has started */

static struct note *slot_for(uint64_t owner, uint64_t key) {
  return &notes[hash_address(owner << 20 ^ key, NOTE_BITS)];
}

static const struct note *find_note(uint64_t owner, uint64_t key) {
  const struct note *slot = slot_for(owner, key);
  return slot->owner == owner && slot->key == key ? slot : NULL;
}

static void put_note(uint64_t owner, uint64_t key, phrase host_task) {
  static uint64_t last_age;
  struct note *slot = slot_for(owner, key);
  *slot = (struct note){.owner = owner, .key = key, .age = ++last_age};
  (void)snprintf(slot->host_task, sizeof slot->host_task, "%.*s", (int)sizeof slot->host_task - 1,
                 host_task.text);
}

void watchdog_note_host_task(struct scope **place, const kmp_ident *where,
                             depgraph_dependences dependences, bool has_gate) {
  phrase task = describe_construct(
      &(construct){.kind = CONSTRUCT_OTHER, .where = where, .name = "host task"});
  lock(&watch_lock);
  for (size_t i = 0; i < dependences.count; i++)
    put_note((uintptr_t)place, dependences.items[i].address, task);
  if (has_gate)
    put_note((*place)->watched_as, scope_next_sequence(*place), task);
  unlock(&watch_lock);
}

void watchdog_note_operation(struct scope **place, depgraph_dependences dependences) {
  static uint64_t last_number;
  struct scope *scope = *place;
  const struct note *latest = NULL;
  lock(&watch_lock);
  ensure_watcher();
  if (!scope->watched_as) {
    TAILQ_INSERT_TAIL(&scopes, scope, in_watch);
    scope->watched_as = ++last_number;
  }
  for (size_t i = 0; i < dependences.count; i++) {
    const struct note *found = find_note((uintptr_t)place, dependences.items[i].address);
    if (found && (!latest || found->age > latest->age))
      latest = found;
  }
  if (latest)
    put_note(scope->watched_as, scope_next_sequence(scope),
             phrase_of("%s, by a dependence on %p", latest->host_task, (void *)latest->key));
  unlock(&watch_lock);
}

void watchdog_forget(struct scope *scope) {
  lock(&watch_lock);
  TAILQ_REMOVE(&scopes, scope, in_watch);
  scope->watched_as = 0;
  unlock(&watch_lock);
}

void watchdog_note_issue(const operation *op, token issued) {
  if (!token_done(issued) && op->device->plugin->mark(issued.stream->native, issued.position))
    device_failed(op->device, &op->construct);
}

sluice_status watchdog_run_blocking(const operation *op, sluice_status (*run)(const operation *)) {
  struct blocking own = {.op = op};
  lock(&watch_lock);
  ensure_watcher();
  TAILQ_INSERT_TAIL(&blocked, &own, link);
  unlock(&watch_lock);
  sluice_status status = run(op);
  lock(&watch_lock);
  TAILQ_REMOVE(&blocked, &own, link);
  unlock(&watch_lock);
  return status;
}

/* It grows with every step that is submitted or completed. A failure is for a waiter to report. */
static uint64_t count_steps(void) {
  uint64_t steps = 0;
  for (int number = 0; number < devices_count(); number++) {
    struct device *device = numbered_devices[number];
    for (struct stream *stream = device_streams(device); stream; stream = stream->next) {
      device->plugin->poll(stream->native);
      steps += stream->native->submitted + stream->native->completed;
    }
  }
  return steps;
}

static size_t count_pending(void) {
  size_t pending = 0;
  struct scope *scope;
  TAILQ_FOREACH (scope, &scopes, in_watch)
    pending += stall_count(scope);
  const struct blocking *each;
  TAILQ_FOREACH (each, &blocked, link)
    pending++;
  return pending;
}

static const char *host_task_of(const struct node *node) {
  const struct note *found = find_note(node->scope->watched_as, node->vertex.sequence);
  return found ? found->host_task : NULL;
}

static void report_stall(size_t pending) {
  enum { MOST_SCOPES = 16 };
  report("watchdog: nothing has moved for %llu ms, and %zu operation%s pending",
         (unsigned long long)settings.watchdog_ms, pending, pending == 1 ? " is" : "s are");
  const struct blocking *each;
  TAILQ_FOREACH (each, &blocked, link)
    report("  %s is blocking its thread, on device %d",
           describe_construct(&each->op->construct).text, each->op->device->descriptor.number);
  unsigned stalled = 0;
  struct scope *scope;
  TAILQ_FOREACH (scope, &scopes, in_watch)
    if (stall_count(scope) && ++stalled <= MOST_SCOPES)
      stall_describe(scope, stalled, host_task_of);
  if (stalled > MOST_SCOPES)
    report("  and the children of %u more tasks", stalled - MOST_SCOPES);
  stall_describe_streams();
}

/* With the lock. Returns false if the thread is to stop. */
static bool nap_until(uint64_t ns) {
  while (watcher_state == WATCHER_RUNNING && monotonic_ns() < ns)
    wait_until(&watcher_wanted, &watch_lock, ns);
  return watcher_state == WATCHER_RUNNING;
}

static void watch(void *unused) {
  enum { LOOKS = 4 }; /* in each period */
  (void)unused;
  SERVING_OTHER("the watchdog", NULL);
  uint64_t nap_ns = settings.watchdog_ms * 1000000 / LOOKS, steps = 0;
  size_t pending = 0;
  lock(&watch_lock);
  for (uint64_t still_looks = 0; nap_until(monotonic_ns() + nap_ns);) {
    uint64_t steps_before = steps;
    size_t pending_before = pending;
    if (count_pending()) { /* otherwise the drivers may be shutting down */
      unlock(&watch_lock);
      steps = count_steps();
      lock(&watch_lock);
    }
    pending = count_pending();
    still_looks = !pending                                             ? 0
                  : steps == steps_before && pending == pending_before ? still_looks + 1
                                                                       : 1;
    if (still_looks == LOOKS + 1)
      report_stall(pending);
  }
  unlock(&watch_lock);
}

void watchdog_rest(void) {
  lock(&watch_lock);
  bool stops = watcher_state == WATCHER_RUNNING && !count_pending();
  if (stops)
    watcher_state = WATCHER_STOPPING;
  unlock(&watch_lock);
  if (!stops)
    return;
  pthread_cond_signal(&watcher_wanted);
  pthread_join(watcher, NULL);
  lock(&watch_lock);
  watcher_state = WATCHER_NONE;
  if (count_pending())
    ensure_watcher();
  unlock(&watch_lock);
}

static void before_fork(void) {
  lock(&watch_lock);
}

static void after_fork(void) {
  unlock(&watch_lock);
}

/* A child has none of the parent's threads, and none of its tasks. */
static void after_fork_in_child(void) {
  watcher_state = WATCHER_NONE;
  watcher_wanted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  struct scope *scope;
  TAILQ_FOREACH (scope, &scopes, in_watch)
    scope->watched_as = 0;
  TAILQ_INIT(&scopes);
  TAILQ_INIT(&blocked);
  after_fork();
}

void watchdog_init(void) {
  if (pthread_atfork(before_fork, after_fork, after_fork_in_child))
    heap_exhausted();
}
