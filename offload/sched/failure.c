#include "sched/failure.h"

#include "base/lock.h"
#include "device/device.h"
#include "sched/node.h"

void construct_failed(const construct *failed) {
  report_fatal("%s: %s", describe_construct(failed).text, failure_cause());
}

enum { MOST_NAMED = 8 };

struct suspects {
  construct named[MOST_NAMED];
  size_t count;
  bool more;
};

static void suspect(struct suspects *suspects, const construct *added) {
  for (size_t i = 0; i < suspects->count; i++)
    if (suspects->named[i].where == added->where && suspects->named[i].kind == added->kind &&
        suspects->named[i].kernel_name == added->kernel_name)
      return;
  if (suspects->count < MOST_NAMED)
    suspects->named[suspects->count++] = *added;
  else
    suspects->more = true;
}

static void suspect_unfinished(struct suspects *suspects, struct stream *stream) {
  lock(&stream->flight.lock);
  struct node *node;
  TAILQ_FOREACH (node, &stream->flight.nodes, in_flight)
    if (node->vertex.token.stream && !token_done(node->vertex.token))
      suspect(suspects, &node->operation.construct);
  unlock(&stream->flight.lock);
}

void device_failed(struct device *device, const construct *noticed_in) {
  struct suspects suspects = {0};
  for (struct stream *stream = device_streams(device); stream; stream = stream->next)
    suspect_unfinished(&suspects, stream);
  if (noticed_in)
    suspect(&suspects, noticed_in);
  if (!suspects.count && construct_served)
    suspect(&suspects, construct_served);
  if (!suspects.count)
    report_fatal("device %d failed: %s", device->descriptor.number, failure_cause());
  if (suspects.count == 1)
    report_fatal("%s failed on device %d: %s", describe_construct(suspects.named).text,
                 device->descriptor.number, failure_cause());
  note_failure("device %d failed: %s; the cause is one of", device->descriptor.number,
               failure_cause());
  for (size_t i = 0; i < suspects.count; i++)
    note_failure("%s%s %s", failure_cause(), i ? "," : ":",
                 describe_construct(&suspects.named[i]).text);
  report_fatal("%s%s; set SLUICE_POLICY=serial to find out which", failure_cause(),
               suspects.more ? ", and others" : "");
}
