#include "server/transfer.h"

#include "server/server.h"
#include "support/heap.h"
#include "wire/job.h"
#include "wire/pace.h"
#include "wire/protocol.h"

#include <sys/queue.h>

/* MPI cannot reach a GPU's memory, so each chunk stops in a pinned buffer. The device copies one
 * chunk while the network moves the next. A transfer has a conveyor to itself, for it may wait long
 * for its peer. */
typedef struct conveyor {
  sluice_stream *stream;
  char *buffers; /* one for each place in the flow's window */
  struct conveyor *next;
} conveyor;

static sluice_status make_conveyor(served_device *device) {
  const sluice_plugin *plugin = device->plugin;
  void *buffers;
  sluice_stream *stream;
  SLUICE_TRY(plugin->allocate(device->native, SLUICE_MEMORY_PINNED,
                              (size_t)FLOW_WINDOW * FLOW_CHUNK_BYTES, &buffers));
  sluice_status status = plugin->stream_create(device->native, SLUICE_STREAM_COPY, &stream);
  if (status) {
    plugin->release(device->native, SLUICE_MEMORY_PINNED, buffers);
    return status;
  }
  device->conveyors = heap_zeroed(sizeof *device->conveyors);
  *device->conveyors = (conveyor){stream, buffers, NULL};
  return SLUICE_OK;
}

static size_t chunks_queued(const transfer *t) {
  return t->conveyor->stream->submitted - t->first_position;
}

static size_t chunks_copied(const transfer *t) {
  return t->conveyor->stream->completed - t->first_position;
}

static char *buffer_of(const transfer *t, size_t chunk) {
  return t->conveyor->buffers + chunk % FLOW_WINDOW * FLOW_CHUNK_BYTES;
}

static sluice_status queue_chunk(const transfer *t) {
  size_t chunk = chunks_queued(t), bytes = flow_chunk_bytes(&t->data, chunk);
  char *on_device = t->data.memory + chunk * FLOW_CHUNK_BYTES, *buffer = buffer_of(t, chunk);
  sluice_copy copy = t->data.sends
                         ? (sluice_copy){SLUICE_TO_HOST, buffer, on_device, .bytes = bytes}
                         : (sluice_copy){SLUICE_TO_DEVICE, on_device, buffer, .bytes = bytes};
  sluice_stream *stream = t->conveyor->stream;
  SLUICE_TRY(t->device->plugin->copy(stream, &copy));
  return t->device->plugin->mark(stream, stream->submitted);
}

/* A chunk enters the second stage when it has left the first, and the first when its buffer's last
 * chunk has left the second. */
static sluice_status convey(transfer *t, bool *happened) {
  flow *data = &t->data;
  SLUICE_TRY(t->device->plugin->poll(t->conveyor->stream));
  while (flow_test(data))
    *happened = true;
  size_t chunks = flow_chunks(data), copied = chunks_copied(t);
  size_t may_post = data->sends ? copied : copied + FLOW_WINDOW;
  size_t may_queue = data->sends ? data->moved + FLOW_WINDOW : data->moved;
  for (; data->posted < may_post && data->posted < chunks; *happened = true)
    flow_post(data, buffer_of(t, data->posted));
  for (; chunks_queued(t) < may_queue && chunks_queued(t) < chunks; *happened = true)
    SLUICE_TRY(queue_chunk(t));
  if (flow_is_over(data) && copied == chunks) {
    t->conveyor->next = t->device->conveyors;
    t->device->conveyors = t->conveyor;
    t->conveyor = NULL;
    *happened = true;
  }
  return SLUICE_OK;
}

sluice_status transfer_advance(transfer *t, bool *happened) {
  served_device *device = t->device;
  if (device->is_in_host_memory) {
    *happened |= flow_advance(&t->data);
    return SLUICE_OK;
  }
  if (!t->conveyor) {
    if (!device->conveyors)
      SLUICE_TRY(make_conveyor(device));
    t->conveyor = device->conveyors;
    device->conveyors = t->conveyor->next;
    t->first_position = t->conveyor->stream->submitted;
  }
  return convey(t, happened);
}

bool transfer_is_over(const transfer *t) {
  return flow_is_over(&t->data) && !t->conveyor;
}

typedef struct pull {
  transfer sending;
  LIST_ENTRY(pull) link;
} pull;

static LIST_HEAD(, pull) pulls;

/* The asker's stream has got there, so the data is ready. It asks again only when it has all of it,
 * so two flows on its tag cannot mix. */
void transfers_take_pull(int sender, const void *whole) {
  const pull_record *asked = whole;
  if (asked->stream >= MOST_REMOTE_STREAMS)
    job_refuse(sender, "there is no stream %u", asked->stream);
  served_device *device = object_find(sender, asked->device, OBJECT_DEVICE).device;
  pull *added = heap_zeroed(sizeof *added);
  added->sending.device = device;
  added->sending.data = (flow){(char *)asked->address, asked->bytes, sender,
                               TAG_FIRST_STREAM + asked->stream, .sends = true};
  LIST_INSERT_HEAD(&pulls, added, link);
}

static sluice_status advance_pull(pull *p, bool *happened) {
  SLUICE_TRY(transfer_advance(&p->sending, happened));
  if (transfer_is_over(&p->sending)) {
    LIST_REMOVE(p, link);
    free(p);
  }
  return SLUICE_OK;
}

static pull *pull_from(const served_device *device) {
  pull *each = LIST_FIRST(&pulls);
  while (each && each->sending.device != device)
    each = LIST_NEXT(each, link);
  return each;
}

bool transfers_advance_pulls(void) {
  bool happened = false;
  for (pull *each = LIST_FIRST(&pulls), *next; each; each = next) {
    next = LIST_NEXT(each, link);
    if (server_fails(advance_pull(each, &happened)))
      return true;
  }
  return happened;
}

/* The askers have all their data by now, but MPI may tell the sender later than the receiver. */
sluice_status transfers_release_device(served_device *device) {
  pace waiting = pace_start();
  bool happened = false;
  for (pull *late; (late = pull_from(device)); pace_pause(&waiting, PACE_FLOWING))
    SLUICE_TRY(advance_pull(late, &happened));
  for (conveyor *idle; (idle = device->conveyors); free(idle)) {
    device->conveyors = idle->next;
    device->plugin->stream_destroy(idle->stream);
    device->plugin->release(device->native, SLUICE_MEMORY_PINNED, idle->buffers);
  }
  return SLUICE_OK;
}
