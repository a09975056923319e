#include "client/session.h"

#include "client/calls.h"
#include "client/stream.h"
#include "guard.h"
#include "support/heap.h"
#include "wire/flow.h"
#include "wire/job.h"
#include "wire/mail.h"
#include "wire/pace.h"
#include "wire/ticket.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  /* Waking the courier costs a system call, so it stays up for a while after the last work. */
  LINGER_NS = 2000000,
  /* New work may wait out a nap of this length. */
  SHORT_NAP_NS = 2 * SHORTEST_NAP_NS,
  MESSAGES_PER_POLL = 64,
  FAREWELL_SECONDS = 5,
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;      /* for waiters behind the driver */
static pthread_cond_t nap_ends = PTHREAD_COND_INITIALIZER;  /* for whoever polls */
static pthread_cond_t work_left = PTHREAD_COND_INITIALIZER; /* for the sleeping courier */

static pid_t member;   /* the process that has joined; written before any other thread is here */
static bool is_forked; /* written while the child has one thread */
static bool has_left, is_exiting, has_driver, courier_sleeps;
static int long_nappers, loaded_modules;
static pace quiet; /* since something last happened */
static enum { COURIER_NONE, COURIER_RUNNING, COURIER_STOPPING } courier_state;
static pthread_t courier, leaver;
static char failure[1024];

static void take_failure(int sender, const void *whole) {
  const failure_record *failed = whole;
  if (!*failure)
    snprintf(failure, sizeof failure, "rank %d: %.*s", sender, (int)TAIL_BYTES(failed),
             failed->tail);
}

static const mail_slot slots[RECORD_KINDS] = {
    [RECORD_REPLY] = {calls_take_reply, sizeof(reply_record), true},
    [RECORD_DATA] = {streams_take_data, sizeof(data_record), true},
    [RECORD_TIMES] = {streams_take_times, sizeof(times_record), true},
    [RECORD_PROGRESS] = {streams_take_progress, sizeof(progress_record), true},
    [RECORD_FAILURE] = {take_failure, sizeof(failure_record), true},
};

void session_announce(void) {
  quiet = pace_start();
  pthread_cond_broadcast(&news);
  if (has_driver)
    pthread_cond_broadcast(&nap_ends);
}

static bool poll_once(void) {
  mail_send_all();
  bool happened = mail_receive(slots);
  happened |= calls_advance();
  happened |= streams_advance();
  if (happened)
    session_announce();
  return happened;
}

void session_poll(void) {
  for (int i = 0; i < MESSAGES_PER_POLL && !*failure && poll_once(); i++) {
  }
}

static void pause_unlocked(pace_urgency urgency) {
  int64_t nap = pace_nap_ns(&quiet, flow_chunks_under_way ? PACE_FLOWING : urgency);
  if (!nap) {
    pthread_mutex_unlock(&lock);
    pace_yield();
    pthread_mutex_lock(&lock);
    return;
  }
  int64_t until = clock_now_ns() + nap;
  long_nappers += nap > SHORT_NAP_NS;
  pthread_cond_clockwait(&nap_ends, &lock, CLOCK_MONOTONIC,
                         &(struct timespec){until / NS_PER_SECOND, until % NS_PER_SECOND});
  long_nappers -= nap > SHORT_NAP_NS;
}

static bool has_work(void) {
  return !*failure && (streams_are_busy() || mail_is_pending());
}

static void run_courier(void *unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  while (!has_left && courier_state == COURIER_RUNNING) {
    if (!has_driver && has_work()) {
      session_poll();
      pause_unlocked(PACE_IDLE);
    } else if (!has_driver && clock_now_ns() - quiet.since_ns < LINGER_NS) {
      pause_unlocked(PACE_IDLE);
    } else {
      courier_sleeps = true;
      pthread_cond_wait(&work_left, &lock);
    }
  }
  pthread_mutex_unlock(&lock);
}

static void wake_courier(void) {
  if (has_driver || has_left)
    return;
  if (courier_state == COURIER_NONE) {
    if (plugin_host->start_thread(&courier, "sluice-courier", "", run_courier, NULL))
      job_abort("rank 0 cannot start a thread; raise the limit on threads (ulimit -u) or memory");
    courier_state = COURIER_RUNNING;
  } else if (courier_sleeps) {
    courier_sleeps = false;
    pthread_cond_signal(&work_left);
  }
}

/* Other devices may be busy, and then it starts again at once. */
void session_stop_courier(void) {
  if (is_forked)
    return;
  pthread_mutex_lock(&lock);
  if (courier_state == COURIER_RUNNING) {
    courier_state = COURIER_STOPPING;
    pthread_cond_signal(&work_left);
    pthread_mutex_unlock(&lock);
    pthread_join(courier, NULL);
    pthread_mutex_lock(&lock);
    courier_state = COURIER_NONE;
    courier_sleeps = false;
    if (has_work())
      wake_courier();
  }
  pthread_mutex_unlock(&lock);
}

void session_hand_over(void) {
  if (long_nappers || courier_sleeps)
    quiet = pace_start();
  if (long_nappers)
    pthread_cond_broadcast(&nap_ends);
  wake_courier();
}

/* A thread that is overtaken by another's exit would replace its status by failing. So it gives the
 * process time to end. */
static sluice_status health(void) {
  if (*failure)
    return PLUGIN_FAIL(SLUICE_FAILED, "%s", failure);
  if (!has_left)
    return SLUICE_OK;
  if (!pthread_equal(leaver, pthread_self())) {
    pthread_mutex_unlock(&lock);
    sleep(FAREWELL_SECONDS);
    pthread_mutex_lock(&lock);
  }
  return PLUGIN_FAIL(SLUICE_FAILED, "the program is exiting, and its servers have gone");
}

sluice_status session_await(bool (*has_happened)(const void *), const void *what) {
  bool drives = false;
  mail_send_all();
  quiet = pace_start();
  if (has_driver)
    pthread_cond_broadcast(&nap_ends);
  while (!has_happened(what) && !*failure && !has_left) {
    if (!drives && has_driver) {
      pthread_cond_wait(&news, &lock);
      continue;
    }
    drives = has_driver = true;
    if (!poll_once())
      pause_unlocked(PACE_EAGER);
  }
  if (drives) {
    has_driver = false;
    pthread_cond_broadcast(&news);
  }
  if (has_work())
    wake_courier();
  return has_happened(what) ? SLUICE_OK : health();
}

sluice_status session_enter(void) {
  if (is_forked)
    return PLUGIN_FAIL(SLUICE_FAILED, "a forked child cannot use its parent's remote devices");
  pthread_mutex_lock(&lock);
  sluice_status status = health();
  if (status)
    pthread_mutex_unlock(&lock);
  return status;
}

void session_exit(void) {
  pthread_mutex_unlock(&lock);
}

static void print_counts(void) {
  fprintf(stderr,
          "sluice: remote: %" PRIu64 " records sent in %" PRIu64 " messages, %" PRIu64
          " messages received, %" PRIu64 " calls, %" PRIu64 " copies held back, %" PRIu64
          " bytes copied through rank 0\n",
          mail_totals.records_sent, mail_totals.messages_sent, mail_totals.messages_received,
          calls_made, stream_totals.held_copies, stream_totals.host_bytes);
}

/* With a time limit, for a signal handler may have interrupted the holder of the lock. */
__attribute__((destructor)) static void leave(void) {
  struct timespec limit = {.tv_sec = clock_now_ns() / NS_PER_SECOND + FAREWELL_SECONDS};
  if (member != getpid() || pthread_mutex_clocklock(&lock, CLOCK_MONOTONIC, &limit) != 0)
    return;
  if (!has_left) {
    has_left = true;
    leaver = pthread_self();
    if (plugin_host->stats)
      print_counts();
    calls_finish_sending();
    job_leave();
    pthread_cond_broadcast(&news);
  }
  pthread_mutex_unlock(&lock);
}

/* Leaves as soon as an exiting program has no more use for its devices. The destructor is the last
 * resort: by then those of MPI's components may have run. */
void session_count_modules(int change) {
  if (is_forked)
    return;
  pthread_mutex_lock(&lock);
  loaded_modules += change;
  bool is_over = is_exiting && !loaded_modules;
  pthread_mutex_unlock(&lock);
  if (is_over)
    leave();
}

static void note_exit(void) {
  if (is_forked)
    return;
  pthread_mutex_lock(&lock);
  is_exiting = true;
  pthread_mutex_unlock(&lock);
}

static void note_fork(void) {
  is_forked = true;
}

/* The runtime opens plugins one at a time. */
sluice_status session_open(void) {
  if (member)
    return SLUICE_OK;
  if (!ticket_find())
    return PLUGIN_FAIL(SLUICE_FAILED,
                       "the job of `sluice run --remote` that started this process is out of "
                       "reach: %s",
                       strerror(errno));
  if (!ticket_claim())
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "another process has taken this job's remote devices; give each program "
                       "that offloads an mpiexec of its own");
  job_join();
  member = getpid();
  calls_start();
  streams_start();
  void (**farewell)(void) = dlsym(RTLD_DEFAULT, GUARD_FAREWELL_SYMBOL);
  if (farewell)
    *farewell = leave;
  if (pthread_atfork(NULL, NULL, note_fork) || atexit(note_exit) || at_quick_exit(leave))
    heap_exhausted();
  return SLUICE_OK;
}
