#include "base/thread.h"

#include "base/llvm.h"
#include "base/placement.h"
#include "base/report.h"
#include "base/settings.h"
#include "support/heap.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static _Thread_local bool ours;

struct start {
  void (*body)(void *);
  void *argument;
  char name[16], pci_address[16];
};

static void *run_thread(void *argument) {
  struct start start = *(struct start *)argument;
  free(argument);
  ours = true;
  pthread_setname_np(pthread_self(), start.name);
  placement_bind(start.pci_address);
  start.body(start.argument);
  return NULL;
}

/* Kernels of the CPU device run on these threads. Without a stack limit the default is only 2 MiB.
 */
static size_t stack_bytes(const pthread_attr_t *defaults) {
  size_t bytes = 0;
  pthread_attr_getstacksize(defaults, &bytes);
  return MAX(MAX(bytes, (size_t)8 << 20), MAX(settings.stack_bytes, llvm.stack_bytes()));
}

sluice_status thread_start(pthread_t *thread, const char *name, const char *pci_address,
                           void (*body)(void *), void *argument) {
  struct start *start = heap_zeroed(sizeof *start);
  *start = (struct start){.body = body, .argument = argument};
  (void)snprintf(start->name, sizeof start->name, "%s", name);
  (void)snprintf(start->pci_address, sizeof start->pci_address, "%s", pci_address);

  /* The program's signals are for its own threads. Faults still reach its handlers. */
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes(&attributes));
  int error = pthread_create(thread, &attributes, run_thread, start);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error)
    return SLUICE_OK;
  free(start);
  return fail(SLUICE_FAILED, "cannot start thread %s: %s", name, strerror(error));
}

bool thread_is_ours(void) {
  return ours;
}

struct duty {
  void (*release)(void);
  struct duty *next;
};

static pthread_key_t duties;

static void do_duties(void *first) {
  for (struct duty *duty = first, *next; duty; duty = next) {
    next = duty->next;
    duty->release();
    free(duty);
  }
}

__attribute__((constructor)) static void create_duties(void) {
  if (pthread_key_create(&duties, do_duties))
    heap_exhausted();
}

void thread_at_exit(void (*release)(void)) {
  struct duty *duty = heap_zeroed(sizeof *duty);
  *duty = (struct duty){release, pthread_getspecific(duties)};
  if (pthread_setspecific(duties, duty))
    heap_exhausted();
}

static atomic_uint offloading_threads;
static _Thread_local bool is_offloading;
_Thread_local bool thread_is_noted;

static void stop_offloading(void) {
  is_offloading = false;
  offloading_threads--;
}

void thread_note_slowly(void) {
  thread_is_noted = true;
  if (ours || llvm.thread_number() != 0)
    return;
  is_offloading = true;
  offloading_threads++;
  thread_at_exit(stop_offloading);
}

bool thread_has_offloading_peers(void) {
  return offloading_threads > is_offloading;
}

void thread_stop_for_good(void) {
  if (is_offloading)
    stop_offloading();
  for (;;)
    pause();
}

static void forget_peers(void) {
  offloading_threads = is_offloading;
}

__attribute__((constructor)) static void watch_forks(void) {
  if (pthread_atfork(NULL, NULL, forget_peers))
    heap_exhausted();
}

unsigned thread_ordinal(void) {
  static atomic_uint issued;
  static _Thread_local unsigned ordinal_plus_one;
  if (!ordinal_plus_one)
    ordinal_plus_one = atomic_fetch_add_explicit(&issued, 1, memory_order_relaxed) + 1;
  return ordinal_plus_one - 1;
}
