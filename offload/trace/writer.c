/* The thread that turns records and the device's times into lines, and its start and end. */
#include "base/thread.h"
#include "device/device.h"
#include "trace/edges.h"
#include "trace/json.h"
#include "trace/site.h"
#include "trace/timing.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, TIDS_PER_DEVICE = 1000, LONGEST_COMMAND = 4000 };

atomic_bool tracing;

static pthread_t writer;
static uint32_t named_threads;
static VECTOR(unsigned) named_streams; /* how many, for each device */

static char *put_text(char *at, const char *text) {
  return json_string(at, text, MIN(strlen(text), LONGEST_COMMAND));
}

static void name_track(uint32_t pid, uint32_t tid, const char *name) {
  char *at = JSON_TEXT(output_line(), "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":");
  at = json_number(JSON_TEXT(json_number(at, pid), ",\"tid\":"), tid);
  output_commit(JSON_TEXT(put_text(JSON_TEXT(at, ",\"args\":{\"name\":"), name), "}},\n"));
}

static void name_process(uint32_t pid, const char *name, unsigned streams) {
  char *at = JSON_TEXT(output_line(), "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":");
  at = put_text(JSON_TEXT(json_number(at, pid), ",\"args\":{\"name\":"), name);
  if (streams)
    at = json_number(JSON_TEXT(at, ",\"streams\":"), streams);
  output_commit(JSON_TEXT(at, "}},\n"));
}

static spot on_thread(uint32_t thread, uint64_t ns) {
  while (named_threads < thread) {
    named_threads++;
    name_track(0, named_threads, phrase_of("thread %u", named_threads).text);
  }
  return (spot){0, thread, ns};
}

static spot on_stream(const struct stream *stream, uint64_t ns) {
  static const char *const kinds[] = {[SLUICE_STREAM_COMPUTE] = "compute",
                                      [SLUICE_STREAM_URGENT] = "compute",
                                      [SLUICE_STREAM_COPY] = "copies",
                                      [SLUICE_STREAM_BLOCKING] = "blocking"};
  struct device *device = stream->device;
  uint32_t number = device->descriptor.number, pid = number + 1;
  while (named_streams.count <= number)
    *VECTOR_PUSH(&named_streams) = 0;
  unsigned named = named_streams.items[number];
  if (!named)
    name_process(pid, phrase_of("device %u: %s", number, device->info.name).text,
                 device->lane_count);
  if (stream->number >= named) {
    const struct stream *each = device_streams(device);
    named_streams.items[number] = each->number + 1;
    for (; each && each->number >= named; each = each->next)
      name_track(pid, pid * TIDS_PER_DEVICE + each->number,
                 phrase_of("stream %u (%s)", each->number, kinds[each->kind]).text);
  }
  return (spot){pid, pid * TIDS_PER_DEVICE + stream->number, ns};
}

static char *begin_span(const char *category, spot start, uint64_t end_ns) {
  char *at = stpcpy(JSON_TEXT(output_line(), "{\"ph\":\"X\",\"cat\":\""), category);
  at = output_spot(JSON_TEXT(at, "\","), start);
  return json_microseconds(JSON_TEXT(at, ",\"dur\":"), end_ns - start.ns);
}

/* Leaves "args" open, after a member. */
static char *put_operation(char *at, traced op) {
  at = mempcpy(JSON_TEXT(at, ",\"name\":"), op.site->label, op.site->label_length);
  at = mempcpy(JSON_TEXT(at, ",\"args\":{"), op.site->fields, op.site->fields_length);
  return json_number(JSON_TEXT(at, "\"op\":"), op.id);
}

static char *put_wait(char *at, enum trace_reason reason, traced op) {
  static const char *const reasons[] = {
      [WAIT_TASKWAIT] = "taskwait",   [WAIT_TASKGROUP] = "taskgroup",
      [WAIT_BARRIER] = "barrier",     [WAIT_DEPEND] = "depend",
      [WAIT_BLOCKING] = "blocking",   [WAIT_THROTTLE] = "throttle",
      [WAIT_HOST_EDGE] = "host_edge", [WAIT_HOST_DATA] = "host_data",
      [WAIT_ADMISSION] = "admission"};
  at = JSON_TEXT(stpcpy(JSON_TEXT(at, ",\"name\":\""), reasons[reason]), "\",\"args\":{");
  if (op.site)
    at = mempcpy(at, op.site->fields, op.site->fields_length);
  return op.id ? json_number(JSON_TEXT(at, "\"op\":"), op.id) : at - (at[-1] == ',');
}

static void end_event(char *at) {
  output_commit(JSON_TEXT(at, "}},\n"));
}

static void write_creation(const record *taken, spot start) {
  char *at = put_operation(begin_span("create", start, taken->end_ns), taken->op);
  if (taken->place.number >= 0)
    at = json_number(JSON_TEXT(at, ",\"device\":"), taken->place.number);
  end_event(taken->blocking ? JSON_TEXT(at, ",\"blocking\":true") : at);
  if (taken->blocking)
    end_event(put_wait(begin_span("wait", start, taken->end_ns), WAIT_BLOCKING, taken->op));
  edges_note_creation(taken->op.id, start);
}

static void write_wait(const record *taken, spot start) {
  end_event(put_wait(begin_span("wait", start, taken->end_ns), taken->reason, taken->op));
  start.ns = taken->end_ns - (taken->end_ns > start.ns); /* arrows point at its end */
  if (taken->op.id)
    edges_note_part(taken->op.id, start, taken->end_ns, true, 1);
}

static void write_delay(const record *taken, spot start) {
  char *at = JSON_TEXT(output_line(), "{\"ph\":\"i\",\"cat\":\"wait\",");
  at = output_spot(at, (spot){start.pid, start.tid, taken->end_ns});
  at = JSON_TEXT(put_wait(at, taken->reason, taken->op), ",\"delay\":");
  end_event(json_microseconds(at, taken->end_ns - start.ns));
}

static void write_record(const record *taken, const depgraph_dependence *dependences) {
  spot start = on_thread(taken->thread, taken->start_ns);
  switch ((enum record_type)taken->type) {
  case RECORD_OPERATION:
    edges_add_operation(taken, dependences);
    break;
  case RECORD_CREATE:
    write_creation(taken, start);
    break;
  case RECORD_HOST_TASK:
    end_event(put_operation(begin_span("host_task", start, taken->end_ns), taken->op));
    edges_note_part(taken->op.id, start, taken->end_ns, true, 1);
    break;
  case RECORD_WAIT:
    write_wait(taken, start);
    break;
  case RECORD_DELAY:
    write_delay(taken, start);
    break;
  case RECORD_NO_STEPS:
    edges_note_no_parts(taken->op.id);
    break;
  }
}

static bool write_step(const struct stream *stream, const timed_step *step) {
  static const char *const categories[] = {[STEP_COPY_IN] = "copy_in",
                                           [STEP_KERNEL] = "kernel",
                                           [STEP_COPY_ACROSS] = "copy_across",
                                           [STEP_COPY_OUT] = "copy_out"};
  if (step->op.id > edges_last_operation()) /* it is in the next batch */
    return false;
  if (!step->op.id)
    return true;
  spot start = on_stream(stream, step->interval.start_ns);
  uint64_t end = step->interval.end_ns;
  char *at = put_operation(begin_span(categories[step->kind], start, end), step->op);
  end_event(step->kind == STEP_KERNEL ? at
                                      : json_number(JSON_TEXT(at, ",\"bytes\":"), step->bytes));
  edges_note_part(step->op.id, start, end, step->kind == STEP_KERNEL, step->parts);
  return true;
}

static void write_events(void *unused) {
  SERVING_OTHER("writing the trace", NULL);
  (void)unused;
  for (bool open = true; open;) {
    output_flush();
    open = log_drain(write_record);
    timing_collect(write_step);
    edges_draw(!open);
  }
  char *at = JSON_TEXT(output_line(), "{\"ph\":\"M\",\"name\":\"sluice_end\",\"pid\":0,");
  at = json_number(JSON_TEXT(at, "\"args\":{\"operations\":"), edges_last_operation());
  output_commit(JSON_TEXT(at, "}}\n]\n"));
  output_flush();
}

static char *put_command(char *at) {
  char words[LONGEST_COMMAND];
  int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, words, sizeof words);
  if (file >= 0)
    close(file);
  for (ssize_t i = 0; i < length; i++)
    if (!words[i])
      words[i] = ' ';
  return json_string(at, words, length > 0 ? length - 1 : 0);
}

static char *put_job(char *at, const job *place) {
  char machine[HOST_NAME_MAX + 1] = "";
  gethostname(machine, HOST_NAME_MAX);
  at = json_number(JSON_TEXT(at, ",\"rank\":"), place->rank);
  at = json_number(JSON_TEXT(at, ",\"ranks\":"), place->ranks);
  at = put_text(JSON_TEXT(at, ",\"job\":"), place->name);
  at = put_text(JSON_TEXT(at, ",\"machine\":"), machine);
  return json_number(JSON_TEXT(at, ",\"start\":"), output_start_us());
}

/* The writer does not survive a fork, and the file is the parent's. */
static void stop_in_child(void) {
  tracing = false;
  output_close();
}

sluice_status trace_start(const char *path, const char *policy) {
  job place = job_read();
  SLUICE_TRY(output_open(path, &place));
  char *at = JSON_TEXT(output_line(), "[\n{\"ph\":\"M\",\"name\":\"sluice_trace\",\"pid\":0,");
  at = json_number(JSON_TEXT(at, "\"args\":{\"version\":"), FORMAT_VERSION);
  at = put_text(JSON_TEXT(at, ",\"policy\":"), policy);
  if (place.ranks > 1)
    at = put_job(at, &place);
  end_event(put_command(JSON_TEXT(at, ",\"command\":")));
  name_process(0, "host", 0);
  output_flush();
  if (pthread_atfork(NULL, NULL, stop_in_child))
    heap_exhausted();
  SLUICE_TRY(thread_start(&writer, "sluice-trace", "", write_events, NULL));
  tracing = true;
  return SLUICE_OK;
}

/* It runs after the destructors of all that use this library, which wait for their operations. */
__attribute__((destructor)) static void finish_trace(void) {
  if (!tracing)
    return;
  log_close();
  pthread_join(writer, NULL);
}
