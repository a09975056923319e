/* Each worker has a mailbox, and whoever swaps a value out of it owns the next step:
 *
 *   ABSENT -> job       a recruiter, which starts the thread under `roster_lock`
 *   job -> ABSENT       that recruiter, if the thread could not be started
 *   IDLE -> job         a recruiter
 *   job -> WORKING      the worker, which stores IDLE when it has finished
 *   job -> IDLE         the job's owner, having done all the work before the worker came
 *   IDLE -> LEAVING     crew_stop, which joins the thread under `roster_lock` and stores ABSENT
 *
 * A job lives on its owner's stack. The mailbox publishes it, and the decrement of `helpers`, a
 * worker's last access, publishes the results. The roster only grows, at its end. */
#include "crew.h"

#include "await.h"
#include "context.h"
#include "spinners.h"
#include "support/clock.h"

#include <stdlib.h>

enum {
  /* A worker stays awake over the gap between two kernels of a loop. */
  WORKER_LINGERS = 4,
  CLAIMS_PER_THREAD = 8,
};

typedef struct job {
  void (*body)(void *, int);
  void *argument;
  int parts, parts_per_claim;
  _Atomic int64_t next_part;
  _Atomic int helpers;
  _Atomic int64_t helped_ns;
} job;

#define ABSENT ((job *)0)
#define IDLE ((job *)1)
#define WORKING ((job *)2)
#define LEAVING ((job *)3)

typedef struct worker {
  _Alignas(CACHE_LINE) job *_Atomic mailbox;
  wakeup mail;
  pthread_t thread;
  struct worker *_Atomic next;
} worker;

static worker *_Atomic roster;
static pthread_mutex_t roster_lock = PTHREAD_MUTEX_INITIALIZER;
static wakeup helper_left;
static _Alignas(CACHE_LINE) _Atomic int busy_threads;

void crew_begin_long_work(void) {
  atomic_fetch_add_explicit(&busy_threads, 1, memory_order_relaxed);
}

void crew_end_long_work(void) {
  atomic_fetch_sub_explicit(&busy_threads, 1, memory_order_relaxed);
}

int crew_spare_processors(void) {
  int busy = atomic_load_explicit(&busy_threads, memory_order_relaxed);
  return at_least(plugin_host->processors - busy, 0);
}

static bool swap_mail(worker *w, job *from, job *to) {
  return atomic_load_explicit(&w->mailbox, memory_order_relaxed) == from &&
         atomic_compare_exchange_strong(&w->mailbox, &from, to);
}

static int64_t claim(job *j) {
  return atomic_fetch_add_explicit(&j->next_part, j->parts_per_claim, memory_order_relaxed);
}

static void work_on(job *j, int64_t first) {
  for (int64_t part = first; part < first + j->parts_per_claim && part < j->parts; part++)
    j->body(j->argument, (int)part);
}

static void worker_main(void *argument) {
  worker *self = argument;
  this_thread.belongs_to_plugin = true;
  for (;;) {
    job *j;
    AWAIT(&self->mail, WORKER_LINGERS, (j = atomic_load(&self->mailbox)) != IDLE);
    if (j == LEAVING)
      return;
    if (!swap_mail(self, j, WORKING))
      continue;
    int64_t start = now_ns();
    bool shares = j->parts > 1; /* a delegated region has a team of libomp's */
    if (shares)
      spinners_begin_work();
    for (int64_t first; (first = claim(j)) < j->parts;)
      work_on(j, first);
    if (shares)
      spinners_end_work();
    atomic_fetch_add_explicit(&j->helped_ns, now_ns() - start, memory_order_relaxed);
    atomic_store(&self->mailbox, IDLE);
    atomic_fetch_sub(&j->helpers, 1);
    wakeup_notify(&helper_left);
  }
}

static bool start_worker(job *j) {
  pthread_mutex_lock(&roster_lock);
  worker *_Atomic *link = &roster;
  worker *w;
  while ((w = *link) && w->mailbox != ABSENT)
    link = &w->next;
  if (!w && (w = aligned_alloc(CACHE_LINE, sizeof *w))) {
    *w = (worker){.mailbox = ABSENT};
    *link = w;
  }
  bool started = false;
  if (w) {
    w->mailbox = j;
    started =
        plugin_host->start_thread(&w->thread, "sluice-cpu-team", "", worker_main, w) == SLUICE_OK;
    if (!started)
      w->mailbox = ABSENT;
  }
  pthread_mutex_unlock(&roster_lock);
  return started;
}

/* Returns how many of the wanted workers were given the job. */
static int recruit(job *j, int wanted) {
  atomic_fetch_add(&j->helpers, wanted);
  int found = 0;
  for (worker *w = roster; w && found < wanted; w = w->next)
    if (swap_mail(w, IDLE, j)) {
      wakeup_notify(&w->mail);
      found++;
    }
  while (found < wanted && start_worker(j))
    found++;
  atomic_fetch_sub(&j->helpers, wanted - found);
  return found;
}

/* Takes up to `wanted` spare processors. */
static int reserve_processors(int wanted) {
  int busy = atomic_load_explicit(&busy_threads, memory_order_relaxed), taken;
  do
    taken = at_most(wanted, plugin_host->processors - busy);
  while (taken > 0 && !atomic_compare_exchange_weak(&busy_threads, &busy, busy + taken));
  return at_least(taken, 0);
}

int64_t crew_share(int parts, int threads, void (*body)(void *, int), void *argument) {
  int per_claim = at_least(parts / (threads * CLAIMS_PER_THREAD), 1);
  job j = {.body = body, .argument = argument, .parts = parts, .parts_per_claim = per_claim};
  int reserved = 0;
  int64_t overhead_ns = 0;
  for (int64_t first; (first = claim(&j)) < parts;) {
    /* Processors that were busy at the start may have come free. */
    int unclaimed = (int)((parts - first - 1) / per_claim);
    int more = reserve_processors(at_most(threads - 1 - reserved, unclaimed));
    if (more) {
      int64_t start = now_ns();
      recruit(&j, more);
      reserved += more;
      overhead_ns += now_ns() - start;
    }
    work_on(&j, first);
  }
  if (!reserved)
    return 0;
  int64_t start = now_ns();
  for (worker *w = roster; w; w = w->next)
    if (swap_mail(w, &j, IDLE))
      atomic_fetch_sub(&j.helpers, 1);
  AWAIT(&helper_left, WORKER_LINGERS, atomic_load(&j.helpers) == 0);
  atomic_fetch_sub_explicit(&busy_threads, reserved, memory_order_relaxed);
  return j.helped_ns - overhead_ns - (now_ns() - start);
}

bool crew_delegate(void (*body)(void *, int), void *argument) {
  job j = {.body = body, .argument = argument, .parts = 1, .parts_per_claim = 1};
  if (!recruit(&j, 1))
    return false;
  AWAIT(&helper_left, 1, atomic_load(&j.helpers) == 0);
  return true;
}

void crew_stop(void) {
  pthread_mutex_lock(&roster_lock);
  for (worker *w = roster; w; w = w->next)
    if (swap_mail(w, IDLE, LEAVING)) {
      wakeup_notify(&w->mail);
      pthread_join(w->thread, NULL);
      w->mailbox = ABSENT;
    }
  pthread_mutex_unlock(&roster_lock);
}

void crew_forget_threads(void) {
  pthread_mutex_init(&roster_lock, NULL);
  for (worker *w = roster; w; w = w->next)
    w->mailbox = ABSENT;
  busy_threads = 0;
}
