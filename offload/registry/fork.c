/* The child of a fork has one thread, and a copy of whatever the others were doing.
 *
 * The parent waits for no work, for the child may only be about to call exec. It holds the locks of
 * the registry and the devices across the fork, so that their books are whole. The child abandons
 * every stream and makes new ones. A device is lost to it if a driver runs the device, or if work
 * that will now never end may have been changing the program's data there. */
#include "base/lock.h"
#include "registry/private.h"
#include "sched/holds.h"
#include "sched/turns.h"

bool fork_tore_registry;

/* A lock can be out of reach: its holder may be opening a driver, or waiting for another library's
 * fork handler, or be this very thread, in a signal handler. */
static _Thread_local bool holds_registry;
static bool holds_device[MOST_DEVICES]; /* under the registry's lock */

static void before_fork(void) {
  holds_registry = lock_in_time(&registry_lock);
  for (int number = 0; holds_registry && number < devices_count(); number++) {
    struct device *device = numbered_devices[number];
    holds_device[number] = device->plugin->runs_in_process && lock_in_time(&device->lock);
  }
}

static void unlock_devices(void) {
  for (int number = 0; holds_registry && number < devices_count(); number++)
    if (holds_device[number])
      unlock(&numbered_devices[number]->lock);
}

static void in_parent(void) {
  unlock_devices();
  if (holds_registry)
    unlock(&registry_lock);
}

/* Mappings still have tokens of these streams. Clearing them would copy their pages. */
static bool abandon_streams(struct device *device) {
  static sluice_stream finished = {UINT64_MAX, UINT64_MAX};
  bool was_busy = device->writebacks.staged_count;
  for (struct stream *stream = device_take_streams(device); stream; stream = stream->next) {
    was_busy |= !token_done((token){stream, stream->reserved});
    stream->native = &finished;
  }
  device->cooling_blocks = 0;
  device->writebacks = (struct writebacks){0};
  writebacks_init(&device->writebacks);
  return was_busy;
}

/* Returns why it cannot be used, or null. */
static const char *inherit(struct device *device, bool is_whole) {
  device->lock = LOCK_INITIALIZER;
  table_init_lock(&device->table);
  bool was_busy = abandon_streams(device);
  if (!device->plugin->runs_in_process)
    return "its driver does not work in the child of a fork; fork before the first use of a "
           "device, or call exec in the child";
  if (!is_whole || device->interop_objects || (was_busy && device_holds_program_data(device)))
    return "it was in use when the process forked, so its data is incomplete in the child; fork "
           "when no target task is unfinished, or call exec in the child";
  return NULL;
}

/* A recursive lock knows its owner by a thread number, which has changed. */
static void in_child(void) {
  unlock_devices();
  registry_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  fork_tore_registry |= !holds_registry;
  bool allocations_are_whole = allocation_reset_lock();
  for (int number = 0; number < devices_count(); number++) {
    struct device *device = numbered_devices[number];
    const char *why =
        inherit(device, holds_registry && holds_device[number] && allocations_are_whole);
    device->why_lost = device->why_lost ? device->why_lost : why;
  }
  turns_forget();
  holds_forget();
  registry_invalidate();
}

__attribute__((constructor)) static void watch_forks(void) {
  if (pthread_atfork(before_fork, in_parent, in_child))
    heap_exhausted();
}

sluice_status fork_check_device(const struct device *device) {
  return device->why_lost ? fail(SLUICE_FAILED, "device %d cannot be used: %s",
                                 device->descriptor.number, device->why_lost)
                          : SLUICE_OK;
}
