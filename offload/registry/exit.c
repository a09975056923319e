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

static _Thread_local bool is_unwatching, holds_drivers;
static bool leaves_work_running;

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
  bool is_alone = gettid() == getpid() && !issue_current() && !thread_has_offloading_peers() &&
                  llvm.level() == 0 && !registry_has_unfinished_tasks();
  leaves_work_running |= !is_alone;
  return !is_alone;
}

static bool is_affected(const struct device *device, bool in_process) {
  return device->plugin->runs_in_process == in_process;
}

/* It only polls, for a kernel may be endless. */
static bool has_work_running(bool in_process) {
  bool any = false;
  STREAMS_FOREACH(stream) {
    const sluice_plugin *plugin = stream->device->plugin;
    token last = {stream, stream->native->submitted};
    if (!is_affected(stream->device, in_process))
      continue;
    if (token_done(last) ||
        (!plugin->mark(stream->native, last.position) && !plugin->poll(stream->native)))
      any |= !token_done((token){stream, stream->reserved});
  }
  return any;
}

/* The locks are never released, so each thread stops at its next operation or completion. */
static void stop_other_threads(bool in_process) {
  enum { KERNEL_GRACE_MS = 1000, THREAD_GRACE_MS = 20 };
  bool any = false;
  for (int number = 0; number < devices_count(); number++) {
    struct device *device = numbered_devices[number];
    if (is_affected(device, in_process))
      any |= lock_in_time(&device->lock) && device_streams(device);
  }
  if (!any)
    return;
  for (int waited = 0; waited < KERNEL_GRACE_MS && has_work_running(in_process); waited++)
    usleep(1000);
  usleep(THREAD_GRACE_MS * 1000);
  STREAMS_FOREACH(stream)
  if (is_affected(stream->device, in_process))
    (void)lock_in_time(&stream->flight.lock);
}

void exit_stop_using_drivers(void) {
  if (!leaves_work_running || holds_drivers)
    return;
  holds_drivers = true;
  stop_other_threads(false);
  registry_invalidate();
}

sluice_status exit_check_device(const struct device *device) {
  return holds_drivers && !device->plugin->runs_in_process
             ? fail(SLUICE_FAILED, "device %d cannot be used: " EXIT_ADVICE,
                    device->descriptor.number)
             : SLUICE_OK;
}

/* This runs after the destructors of all that offload. */
__attribute__((destructor(101))) static void stop_using_libomp(void) {
  if (leaves_work_running && !fork_tore_registry)
    stop_other_threads(true);
}
