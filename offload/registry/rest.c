/* Gives back what the devices hold: for a pause, and when the last library has gone. */
#include "base/lock.h"
#include "observe/observe.h"
#include "registry/loader.h"
#include "registry/private.h"
#include "sched/flight.h"
#include "sched/holds.h"
#include "sched/progress.h"
#include "sched/steering.h"
#include "sched/turns.h"
#include "sched/watchdog.h"
#include "trace/timing.h"

void registry_quiesce(void) {
  for (int number = 0; number < devices_count(); number++)
    progress_quiesce(numbered_devices[number]);
}

/* An operation that is not in flight stands behind one that is, or behind a hold. */
bool registry_has_unfinished_tasks(void) {
  bool any = holds_exist();
  STREAMS_FOREACH (stream) {
    if (exit_has_locked(stream->device))
      continue;
    lock(&stream->flight.lock);
    any |= !TAILQ_EMPTY(&stream->flight.nodes);
    unlock(&stream->flight.lock);
  }
  return any;
}

void registry_rest(void) {
  STREAMS_FOREACH (stream)
    flight_stop_helper(stream);
  registry_quiesce();
  if (settings.watchdog_ms)
    watchdog_rest();
  lock(&registry_lock); /* keeps a fork out of the plugins' locks */
  for (int number = 0; number < devices_count(); number++) {
    struct device *device = numbered_devices[number];
    if (!device_streams(device))
      continue;
    if (device->plugin->stop_threads)
      device->plugin->stop_threads(device->native);
    lock(&device->lock);
    pools_collect(device);
    pool_trim(&device->memory);
    pool_trim(&device->staging);
    unlock(&device->lock);
  }
  unlock(&registry_lock);
}

static bool every_stream_is_idle(void) {
  bool idle = true;
  STREAMS_FOREACH (stream) {
    lock(&stream->device->lock);
    idle &= token_done((token){stream, stream->reserved});
    unlock(&stream->device->lock);
  }
  return idle;
}

/* Every token has completed, so none is needed. */
static void forget_tokens(void) {
  turns_forget();
  if (steering.times)
    timing_forget_streams();
  STREAMS_FOREACH (stream)
    stream->ordered_after.count = 0;
}

static void destroy_streams(struct device *device) {
  for (struct range *at = range_from(&device->table.mappings, 0); at; at = range_next(at)) {
    struct mapping *mapping = (struct mapping *)at;
    mapping->filled = (token){0};
    mapping->users.count = 0;
  }
  for (struct stream *stream = device_take_streams(device), *next; stream; stream = next) {
    next = stream->next;
    device->plugin->stream_destroy(stream->native);
    tokens_free(&stream->ordered_after);
    free(stream);
  }
}

static void release_device(struct device *device) {
  if (!device->native || fork_check_device(device) || device->interop_objects)
    return;
  lock(&device->lock);
  writebacks_collect(device);
  pools_collect(device);
  destroy_streams(device);
  pool_empty(&device->memory);
  pool_empty(&device->staging);
  bool stays_open = device_holds_program_data(device) || allocation_any_on_host();
  unlock(&device->lock);
  if (stays_open)
    return;
  for (struct library *library = registry_libraries; library; library = library->next)
    loader_unload(library, device, true);
  observe_device_closed(device);
  device->plugin->device_close(device->native);
  device->native = NULL;
}

struct request {
  int first, end;
  bool granted;
};

static void release_devices(void *argument) {
  struct request *request = argument;
  request->granted = !registry_has_unfinished_tasks() && every_stream_is_idle();
  if (!request->granted || tracing || settings.watchdog_ms) /* their threads read the streams */
    return;
  forget_tokens();
  for (int number = request->first; number < request->end; number++)
    release_device(numbered_devices[number]);
  registry_invalidate();
}

bool registry_release(int first, int end) {
  struct request request = {first, end, false};
  registry_exclusively(release_devices, &request);
  return request.granted;
}
