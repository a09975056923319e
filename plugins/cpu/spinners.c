/* A team has a thread for each processor, and its idle threads spin in libomp: for 200 ms, or for
 * good once the team has tasks. The system shares a processor evenly between a spinner and a
 * kernel. Every few microseconds a spinner calls sched_yield, so libomp's import of that is bound
 * to a function that naps instead while there are more threads than processors.
 *
 * A nap always ends by itself, so the counts are hints and a missed wake-up is harmless. */
#include "spinners.h"

#include "context.h"
#include "image.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The longest that a host task or a new parallel region waits for a napping thread. */
enum { NAP_NS = 100000 };

static _Alignas(CACHE_LINE) _Atomic int working, napping;
static uint32_t bed; /* never changes */

static int count_of(const _Atomic int *counter) {
  return atomic_load_explicit(counter, memory_order_relaxed);
}

static void adjust(_Atomic int *counter, int change) {
  atomic_fetch_add_explicit(counter, change, memory_order_relaxed);
}

static int yield_or_nap(void) {
  /* A thread that has never offloaded learns of the plugin's settings only from a worker. */
  int workers = atomic_load_explicit(&working, memory_order_acquire);
  if (!workers)
    return sched_yield();
  bool crowded = workers + cpu_default_threads - count_of(&napping) > plugin_host->processors;
  bool in_kernel = !this_thread.context_has_ended && this_thread.context->run;
  if (!crowded || this_thread.belongs_to_plugin || in_kernel)
    return sched_yield();
  int programs_errno = errno;
  adjust(&napping, 1);
  syscall(SYS_futex, &bed, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = NAP_NS}, NULL, 0);
  adjust(&napping, -1);
  errno = programs_errno;
  return 0;
}

void spinners_begin_work(void) {
  atomic_fetch_add_explicit(&working, 1, memory_order_release);
}

void spinners_end_work(void) {
  adjust(&working, -1);
}

void spinners_wake_one(void) {
  if (count_of(&napping))
    syscall(SYS_futex, &bed, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void spinners_forget(void) {
  working = napping = 0;
}

static void *choose_binding(void *unused, const char *name) {
  (void)unused;
  return strcmp(name, "sched_yield") == 0 ? (void *)yield_or_nap : NULL;
}

sluice_status spinners_take_over(void) {
  void *front = dlopen("libomp.so.5", RTLD_LAZY | RTLD_NOLOAD);
  cpu_image library;
  if (!front || !image_around(dlsym(front, "omp_get_level"), &library))
    return SLUICE_OK;
  return image_rebind(&library, choose_binding, NULL);
}
