/* A program unregisters its images in an exit handler, while its other threads may go on
 * offloading. Then the images stay loaded, and those threads are stopped as late as can be: before
 * a driver's exit handlers, which come next, or else before libomp's destructor. */
#include "base/llvm.h"
#include "base/lock.h"
#include "base/thread.h"
#include "registry/private.h"
#include "sched/issue.h"

#include <dlfcn.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *owner);
void __cxa_finalize(void *owner);

static _Thread_local bool is_unwatching, is_exiting_thread;
static atomic_bool leaves_work_running;
static atomic_bool is_stopped[2], is_locked[2]; /* drivers' devices, and those in the process */

/* A later handler may call dlclose, which must not unmap what stays registered. */
static void outlive_program(void *unused) {
  (void)unused;
  for (struct library *library = registry_libraries; library; library = library->next) {
    Dl_info file;
    if (!library->outlives_program && dladdr(library->descriptor, &file) &&
        !dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
      (void)dlerror(); /* it is the program itself */
    library->outlives_program = true;
  }
}

static void note_exit(void *unused) {
  if (!is_unwatching && !fork_tore_registry)
    registry_exclusively(outlive_program, unused);
}

/* Handlers run newest first, so this one precedes the library's own. dlclose does not run it. */
void exit_watch(struct library *library) {
  (void)__cxa_atexit(note_exit, NULL, library); /* it fails once all handlers have run */
}

/* The only way to remove a handler is to have it called. */
void exit_unwatch(struct library *library) {
  is_unwatching = true;
  __cxa_finalize(library);
  is_unwatching = false;
}

bool exit_leaves_work_running(void) {
  bool is_alone = !leaves_work_running && gettid() == getpid() && !issue_current() &&
                  !thread_has_offloading_peers() && llvm.level() == 0 &&
                  !registry_has_unfinished_tasks();
  return leaves_work_running = !is_alone;
}

bool registry_serves_during_exit(void) {
  return leaves_work_running;
}

bool exit_has_locked(const struct device *device) {
  return is_locked[device->plugin->runs_in_process];
}

static bool is_affected(const struct device *device, bool in_process) {
  return device->plugin->runs_in_process == in_process;
}

/* The lock's holder may be this very thread, interrupted by exit. */
static bool may_have_reserved_work(struct stream *stream) {
  if (pthread_mutex_trylock(&stream->device->lock))
    return true;
  token last = {stream, stream->reserved};
  unlock(&stream->device->lock);
  return !token_done(last);
}

/* It only polls, for a kernel may be endless. */
static bool has_work_running(bool in_process) {
  bool any = false;
  STREAMS_FOREACH (stream) {
    const sluice_plugin *plugin = stream->device->plugin;
    token last = {stream, stream->native->submitted};
    if (!is_affected(stream->device, in_process))
      continue;
    if (token_done(last) ||
        (!plugin->mark(stream->native, last.position) && !plugin->poll(stream->native)))
      any |= may_have_reserved_work(stream);
  }
  return any;
}

/* First the program's threads stop at their next construct, and helpers finish what those are
 * waiting for: a thread that stayed inside one of libomp's waits would see its memory freed. Then
 * locks that are never released stop whatever is left. */
static void stop_other_threads(bool in_process) {
  enum { KERNEL_GRACE_MS = 1000, THREAD_GRACE_MS = 20 };
  bool any = false;
  STREAMS_FOREACH (stream)
    any |= is_affected(stream->device, in_process);
  if (!any)
    return;
  is_exiting_thread = is_stopped[in_process] = true;
  registry_invalidate();
  bool were_busy = registry_has_unfinished_tasks();
  for (int waited = 0, calm = 0; waited < KERNEL_GRACE_MS && calm < THREAD_GRACE_MS; waited++) {
    usleep(1000);
    bool is_busy = has_work_running(in_process) || (were_busy && thread_has_offloading_peers());
    calm = is_busy ? 0 : calm + 1;
  }
  is_locked[in_process] = true;
  for (int number = 0; number < devices_count(); number++)
    if (is_affected(numbered_devices[number], in_process))
      (void)lock_in_time(&numbered_devices[number]->lock);
  STREAMS_FOREACH (stream)
    if (is_affected(stream->device, in_process))
      (void)lock_in_time(&stream->flight.lock);
}

void exit_stop_using_drivers(void) {
  if (leaves_work_running && !is_stopped[false])
    stop_other_threads(false);
}

sluice_status exit_check_device(const struct device *device) {
  if (!is_stopped[device->plugin->runs_in_process])
    return SLUICE_OK;
  if (!is_exiting_thread)
    thread_stop_for_good();
  return fail(SLUICE_FAILED, "device %d cannot be used: " EXIT_ADVICE, device->descriptor.number);
}

/* This runs after the destructors of all that offload. */
__attribute__((destructor(101))) static void stop_using_libomp(void) {
  if (leaves_work_running && !fork_tore_registry)
    stop_other_threads(true);
}
