/* Reads a trace one event at a time. Nothing in the file is trusted: no number in
 * it becomes a size or an index. */
#include "trace/trace.h"

#include <err.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 1, LONGEST_EVENT = 65536 };
#define MOST_EVENTS INT32_MAX

typedef struct {
  trace *recorded;
  part *part;
  FILE *file;
  size_t events, newlines, line_number; /* the last is where this event begins */
  bool at_end;                          /* the file ended inside it */
  char text[LONGEST_EVENT + 1];
} reader;

static _Noreturn void refuse(const reader *in, const char *problem) {
  if (in->events)
    errx(EXIT_FAILURE, "%s:%zu: %s", in->part->file, in->line_number, problem);
  errx(EXIT_FAILURE, "%s is not a Sluice trace: %s", in->part->file, problem);
}

/* Returns 0 at the end. A zero byte is the end too: after a crash, a file's unwritten tail holds
 * those. */
static int next_byte(reader *in) {
  int c = in->at_end ? 0 : getc_unlocked(in->file);
  if (c == EOF && ferror(in->file))
    err(EXIT_FAILURE, "cannot read %s", in->part->file);
  in->newlines += c == '\n';
  in->at_end = c <= 0;
  return in->at_end ? 0 : c;
}

/* The next object, or the next line of anything else. An event is normally a line, but following
 * the braces also reads a trace that jq or an editor has laid out anew. */
static const char *next_event(reader *in) {
  int c;
  do
    c = next_byte(in);
  while (c && strchr(" \t\r\n,[]\xef\xbb\xbf", c));
  in->line_number = in->newlines + 1;
  size_t length = 0;
  int depth = 0;
  for (bool quoted = false, escaped = false; c; c = next_byte(in)) {
    if (length == LONGEST_EVENT)
      refuse(in, in->events ? "an event is longer than 64 KiB" : "it does not begin with an event");
    in->text[length++] = (char)c;
    quoted ^= c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
    depth += quoted ? 0 : (c == '{') - (c == '}');
    if (depth <= 0 ? c == '}' || c == '\n' : quoted && c == '\n')
      break;
  }
  in->text[length] = '\0';
  return length ? in->text : NULL;
}

static const char *text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static void keep_text(char **kept, const json_t *object, const char *key) {
  free(*kept);
  *kept = heap_checked(strdup(text_of(object, key)));
}

/* `otherwise` is for a field that is absent; NAN if it must be there. */
static double number_of(const reader *in, const json_t *object, const char *key, double most,
                        double otherwise) {
  const json_t *value = json_object_get(object, key);
  double number = !value ? otherwise : json_is_number(value) ? json_number_value(value) : NAN;
  if (!(number >= 0 && number <= most))
    refuse(in, format_phrase("\"%s\" is %s a number from 0 to %.0f", key,
                             value ? "not" : "missing; it must be", most)
                   .text);
  return number;
}

static uint64_t count_of(const reader *in, const json_t *object, const char *key, bool required) {
  return (uint64_t)number_of(in, object, key, 1e15, required ? NAN : 0);
}

static double time_of(const reader *in, const json_t *object, const char *key) {
  return round(1e3 * number_of(in, object, key, LATEST_US, NAN));
}

static int index_of(const char *name, const char *const *names, int count) {
  int index = 0;
  while (index < count && strcmp(name, names[index]) != 0)
    index++;
  return index;
}

static bool is_wanted(const trace *recorded, uint64_t number) {
  return number >= recorded->first && number <= recorded->last;
}

static uint32_t part_index(const reader *in) {
  return in->part - in->recorded->parts.items;
}

static uint64_t operation_of(const reader *in, const json_t *args, const char *key, bool required) {
  uint64_t number = count_of(in, args, key, required);
  if (is_merged(in->recorded) && number >> OWN_NUMBER_BITS)
    refuse(in, format_phrase("\"%s\" is too large for a trace that is merged", key).text);
  return number;
}

static uint64_t merged_number(const reader *in, uint64_t number) {
  return number ? number + ((uint64_t)part_index(in) << OWN_NUMBER_BITS) : 0;
}

static track *track_of(const reader *in, const json_t *event, bool whole_process) {
  long long process = (long long)number_of(in, event, "pid", UINT8_MAX + 1, NAN);
  return find_track(in->recorded, part_index(in), process,
                    whole_process ? NO_THREAD : (long long)count_of(in, event, "tid", true));
}

static void read_header(const reader *in, const json_t *event, const json_t *args) {
  if (strcmp(text_of(event, "name"), "sluice_trace") != 0)
    refuse(in, "it does not begin with a sluice_trace event");
  uint64_t version = count_of(in, args, "version", true);
  if (version != FORMAT_VERSION)
    errx(EXIT_FAILURE, "%s has format version %ju, and Sluice %s reads version %d", in->part->file,
         (uintmax_t)version, SLUICE_VERSION, FORMAT_VERSION);
  keep_text(&in->recorded->policy, args, "policy");
  keep_text(&in->recorded->command, args, "command");
  part *one = in->part;
  one->ranks = (uint32_t)number_of(in, args, "ranks", MOST_RANKS, 0);
  one->rank = one->ranks ? (uint32_t)number_of(in, args, "rank", one->ranks - 1, NAN) : 0;
  one->start_us = one->ranks ? number_of(in, args, "start", 9e15, NAN) : 0;
  keep_text(&one->job, args, "job");
  keep_text(&one->machine, args, "machine");
}

static void read_metadata(const reader *in, const json_t *event, const json_t *args) {
  const char *name = text_of(event, "name");
  bool of_process = strcmp(name, "process_name") == 0;
  if (of_process || strcmp(name, "thread_name") == 0) {
    keep_text(&track_of(in, event, of_process)->name, args, "name");
    unsigned streams = (unsigned)number_of(in, args, "streams", UINT16_MAX, 0);
    if (streams > in->recorded->streams)
      in->recorded->streams = streams;
  } else if (strcmp(name, "sluice_end") == 0) {
    in->part->complete = true;
  } else if (strcmp(name, "sluice_trace") == 0) {
    refuse(in, "a second trace begins here; keep each in a file of its own");
  }
}

static void read_edge(const reader *in, const json_t *event, const json_t *args) {
  edge added = {operation_of(in, args, "from", true), operation_of(in, args, "to", true),
                strcmp(text_of(event, "name"), "host") == 0};
  if (added.from >= added.to)
    refuse(in, "an edge does not lead to a later operation");
  if (is_wanted(in->recorded, added.from) && is_wanted(in->recorded, added.to))
    *VECTOR_PUSH(&in->recorded->edges) =
        (edge){merged_number(in, added.from), merged_number(in, added.to), added.on_host};
}

static void read_span(const reader *in, const json_t *event, const json_t *args, activity what) {
  span added = {.activity = what};
  if (what == WAIT)
    added.reason = index_of(text_of(event, "name"), reason_names, REASONS);
  added.operation = operation_of(in, args, "op", what != WAIT);
  if (added.reason == REASONS || (added.operation && !is_wanted(in->recorded, added.operation)))
    return;

  added.start = added.end = time_of(in, event, "ts");
  if (what == WAIT && !holds_thread(&added))
    added.start -= fmin(time_of(in, args, "delay"), added.end);
  else
    added.end += time_of(in, event, "dur");
  added.start += in->part->offset;
  added.end += in->part->offset;
  added.operation = merged_number(in, added.operation);
  added.bytes = count_of(in, args, "bytes", false);
  added.device = (uint8_t)number_of(in, args, "device", UINT8_MAX, 0);
  added.blocking = json_is_true(json_object_get(args, "blocking"));
  added.track = track_of(in, event, false)->index;
  added.site =
      find_site(in->recorded, (site){.file = text_of(args, "file"),
                                     .kernel = text_of(args, "kernel"),
                                     .construct = text_of(args, "construct"),
                                     .line = (long long)count_of(in, args, "line", false)});
  *VECTOR_PUSH(&in->recorded->spans) = added;
}

static void read_event(reader *in, const json_t *event) {
  const json_t *args = json_object_get(event, "args");
  const char *phase = text_of(event, "ph"), *category = text_of(event, "cat");
  activity what = index_of(category, activity_names, ACTIVITIES);
  if (!in->events)
    read_header(in, event, args);
  else if (!*phase)
    refuse(in, "this is not an event");
  else if (*phase == 'M')
    read_metadata(in, event, args);
  else if (*phase == 'f' && strcmp(category, "edge") == 0)
    read_edge(in, event, args);
  else if (what < ACTIVITIES)
    read_span(in, event, args, what);
  if (++in->events == MOST_EVENTS)
    refuse(in, "the trace has too many events");
}

static _Noreturn void refuse_text(const reader *in, const char *text, const json_error_t *error) {
  if (in->events)
    refuse(in, format_phrase("the event is damaged: %s", printable(error->text, 90).text).text);
  if (strncmp(text, "\x1f\x8b", 2) == 0)
    refuse(in, "it is compressed. Unpack it, or pipe it in as -");
  if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
    refuse(in, "it is UTF-16. Save it as UTF-8");
  refuse(in, in->at_end && *text == '{' ? "it ends inside its first event" : "it is not JSON");
}

/* An event's values all die together. Taking them from one block is faster than malloc.
 * The block holds the worst event: 64 KiB of empty objects. */
static struct {
  _Alignas(16) char bytes[16 << 20];
  size_t used;
} arena;

static void *arena_allocate(size_t bytes) {
  if (bytes > sizeof arena.bytes - arena.used)
    return NULL;
  void *memory = arena.bytes + arena.used;
  arena.used += (bytes + 15) / 16 * 16;
  return memory;
}

static void arena_release(void *memory) {
  (void)memory;
}

void read_part(trace *recorded, part *one, extent wanted) {
  static const char edge_start[] = "{\"ph\":\"s\",";
  reader in = {.recorded = recorded, .part = one};
  in.file = strcmp(one->file, "-") == 0 ? stdin : fopen(one->file, "re");
  if (!in.file)
    err(EXIT_FAILURE, "cannot read %s", one->file);

  json_set_alloc_funcs(arena_allocate, arena_release);
  for (const char *text; (wanted == ALL_EVENTS || !in.events) && (text = next_event(&in));) {
    /* The other end of an edge says everything. */
    if (in.events && strncmp(text, edge_start, strlen(edge_start)) == 0)
      continue;
    json_error_t error;
    arena.used = 0;
    const json_t *event = json_loads(text, JSON_DECODE_INT_AS_REAL, &error);
    if (event)
      read_event(&in, event);
    else if (!in.at_end || !in.events)
      refuse_text(&in, text, &error);
  }
  json_set_alloc_funcs(malloc, free);
  if (!in.events)
    refuse(&in, "it is empty");
  fclose(in.file);
}
