/* An input is a trace, or the traces of several ranks with a form feed between each two. It goes
 * through every output of `sluice report`, and through replay under each policy. */
#include "fuzz.h"
#include "replay/replay.h"
#include "report/report.h"

#include <ctype.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_FILES = 3 };

/* The tools end with a message when they refuse something. They are compiled to call these. */
static jmp_buf refusal;
static FILE *nowhere, *being_read;

void warn_quietly(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(nowhere, format, arguments);
  va_end(arguments);
}

_Noreturn void refuse_quietly(int status, const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  CHECK(status == EXIT_FAILURE && !strchr(text, '\n') && !strchr(text, '\033'));
  longjmp(refusal, 1);
}

FILE *open_noted(const char *name, const char *mode) {
  return being_read = fopen(name, mode);
}

int close_noted(FILE *file) {
  being_read = NULL;
  return fclose(file);
}

static void check_picture(const findings *found, double from, double to) {
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  draw_timeline(found, from, to, file);
  fclose(file);
  CHECK(!strstr(text, "=\"nan") && !strstr(text, "=\"-nan") && !strstr(text, "=\"inf"));
  CHECK(!strstr(text, "width=\"-") && !strstr(text, "<script") && !strchr(text, '\033'));
  free(text);
}

static void check_report(const trace *recorded) {
  findings found = examine(recorded);
  double run = recorded->end - recorded->start;
  VECTOR_FOREACH (use, &found.devices)
    CHECK(use->busy <= run && use->hidden >= 0 && use->hidden <= fmin(use->kernels, use->copies));
  VECTOR_FOREACH (wait, &found.waits)
    CHECK(wait->time >= 0 && wait->time <= run);
  CHECK(found.path.dependences_only <= found.path.length);

  json_t *described = describe_findings(&found);
  CHECK(described && json_array_size(json_object_get(described, "waits")) == found.waits.count);
  CHECK(json_array_size(json_object_get(described, "devices")) == found.devices.count);
  json_decref(described);
  FILE *own_output = stdout;
  stdout = nowhere;
  print_summary(&found);
  stdout = own_output;
  check_picture(&found, 0, INFINITY);
  check_picture(&found, run, run + 1);
  draw_graph(&found, nowhere);
  free_findings(&found);
}

static void check_replay(const sluice_replay_graph *graph, const sluice_replay_machine *machine,
                         const char *policy) {
  sluice_replay_result result;
  const char *problem = sluice_replay(SLUICE_REPLAY_ABI, graph, machine, policy, &result);
  CHECK(problem ? strstr(problem, "30 years") != NULL
                : result.makespan_ns >= result.lower_bound_ns);
}

/* These outlive a refusal. */
static trace recorded;
static sluice_replay_graph graph;

static void check_trace(size_t variety) {
  choose_parts(&recorded);
  load_trace(&recorded);
  check_report(&recorded);
  if (is_merged(&recorded))
    return;
  sluice_replay_machine machine = estimate_machine(&recorded);
  graph = convert_trace(&recorded);
  size_t policies = 0;
  for (; sluice_policy_name(policies); policies++)
    check_replay(&graph, &machine, sluice_policy_name(policies));
  machine.shared_link = variety % 2;
  machine.copy_engines = 1 + variety % 5;
  scale_graph(&graph, 6);
  check_replay(&graph, &machine, "chain");
}

static void add_file(const uint8_t *data, size_t size) {
  static int files[MOST_FILES];
  int *file = &files[recorded.parts.count];
  *file = *file ? *file : memfd_create("trace", MFD_CLOEXEC);
  CHECK(ftruncate(*file, 0) == 0 && pwrite(*file, data, size, 0) == (ssize_t)size);
  add_part(&recorded, format_phrase("/proc/self/fd/%d", *file).text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
  recorded = (trace){.name = "-", .last = UINT64_MAX};
  for (size_t from = 0; from <= size && recorded.parts.count < MOST_FILES;) {
    const uint8_t *feed = memchr(data + from, '\f', size - from);
    size_t end = feed ? (size_t)(feed - data) : size;
    add_file(data + from, end - from);
    from = end + 1;
  }
  if (!setjmp(refusal))
    check_trace(size);
  if (being_read)
    close_noted(being_read);
  json_set_alloc_funcs(malloc, free);
  free_graph(&graph);
  free_trace(&recorded);
  return 0;
}

/* Most changes of bytes only break the JSON. Half of the time, change a whole number instead. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  static const char *const numbers[] = {
      "0",   "1",   "2",     "3",   "4",   "5",    "0.001", "0.5",        "255",
      "256", "1e3", "65535", "1e6", "1e9", "1e12", "1e15",  "4294967296", "999999999999.999"};
  size_t start = size ? (size_t)rand_r(&seed) % size : 0;
  while (start + 1 < size && !(data[start] == ':' && isdigit(data[start + 1])))
    start++;
  size_t end = ++start;
  while (end < size && (isdigit(data[end]) || data[end] == '.' || data[end] == 'e'))
    end++;
  const char *number = numbers[rand_r(&seed) % COUNT_OF(numbers)];
  size_t length = strlen(number);
  if (rand_r(&seed) % 2 || start >= size || size + length > room)
    return LLVMFuzzerMutate(data, size, room);
  memmove(data + start + length, data + end, size - end);
  memcpy(data + start, number, length); /* NOLINT(bugprone-not-null-terminated-result) */
  return size + length - (end - start);
}
