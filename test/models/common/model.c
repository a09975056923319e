#include "model.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

model_settings model;
pthread_mutex_t model_lock = PTHREAD_MUTEX_INITIALIZER;
bool model_is_shut_down;

static const char *const event_names[EVENT_KINDS] = {
    "launch", "copy", "pageable", "fill",    "record",      "order",  "finish",
    "wait",   "poll", "create",   "destroy", "environment", "packet", "place"};
static uint64_t counts[EVENT_KINDS];
static FILE *log_file;
static bool started, forked;

void model_misuse(const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "driver model: %s\n", message);
  if (log_file && !forked)
    fflush(log_file);
  abort();
}

void *model_new(size_t bytes) {
  void *memory = calloc(1, bytes);
  MODEL_REQUIRE(memory, "the host is out of memory");
  return memory;
}

bool model_enter(void) {
  MODEL_REQUIRE(!forked, "the driver was called in a child process");
  pthread_mutex_lock(&model_lock);
  return true;
}

void model_leave(const bool *locked) {
  (void)locked;
  pthread_mutex_unlock(&model_lock);
}

static const char *text_setting(const char *name) {
  const char *text = getenv(name);
  return text && *text ? text : NULL;
}

uint64_t model_setting(const char *name, uint64_t otherwise) {
  const char *text = text_setting(name);
  if (!text)
    return otherwise;
  char *end;
  uint64_t value = strtoull(text, &end, 0);
  MODEL_REQUIRE(!*end, "%s=%s is not a number", name, text);
  return value;
}

/* As in the real drivers, the list ends at the first entry that names no device. */
static void choose_devices(const char *list, int present) {
  if (!list) {
    for (; model.device_count < present; model.device_count++)
      model.physical_device[model.device_count] = model.device_count;
    return;
  }
  for (char *end; model.device_count < present; list = end + (*end == ',')) {
    long index = strtol(list, &end, 10);
    if (end == list || index < 0 || index >= present)
      return;
    model.physical_device[model.device_count++] = (int)index;
  }
}

static FILE *open_output(const char *setting) {
  const char *path = text_setting(setting);
  FILE *file = path ? fopen(path, "we") : NULL;
  MODEL_REQUIRE(file || !path, "cannot write %s=%s: %m", setting, path);
  return file;
}

static void note_fork(void) {
  forked = true;
}

void model_start(const char *visible_devices) {
  if (started)
    return;
  started = true;
  model.twin = text_setting("MODEL_TWIN");
  model.failing_kernel = text_setting("MODEL_FAIL_KERNEL");
  model.seed = model_setting("MODEL_SEED", 1);
  model.serial = model_setting("MODEL_SERIAL", 0);
  model.memory_bytes = model_setting("MODEL_MEMORY", UINT64_C(16) << 30);
  model.kernel_microseconds = model_setting("MODEL_KERNEL_US", 0);
  uint64_t present = model_setting("MODEL_DEVICES", 1);
  MODEL_REQUIRE(present <= MODEL_MAX_DEVICES, "MODEL_DEVICES is above %d", MODEL_MAX_DEVICES);
  choose_devices(getenv(visible_devices), (int)present);
  log_file = open_output("MODEL_LOG");
  pthread_atfork(NULL, NULL, note_fork);
}

bool model_logs(void) {
  return log_file != NULL;
}

void model_note(model_event event, const char *format, ...) {
  counts[event]++;
  if (!log_file)
    return;
  fprintf(log_file, "%s ", event_names[event]);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(log_file, format, arguments);
  va_end(arguments);
  fputc('\n', log_file);
}

uint64_t model_count(const char *event_name) {
  MODEL_LOCKED();
  for (int event = 0; event < EVENT_KINDS; event++)
    if (strcmp(event_names[event], event_name) == 0)
      return counts[event];
  model_misuse("no event is called %s", event_name);
}

void model_shut_down(void) {
  if (forked)
    return;
  MODEL_LOCKED();
  model_is_shut_down = true;
}

__attribute__((destructor)) static void write_statistics(void) {
  FILE *file = started && !forked ? open_output("MODEL_STATS") : NULL;
  if (!file)
    return;
  for (int event = 0; event < EVENT_KINDS; event++)
    fprintf(file, "%s %" PRIu64 "\n", event_names[event], counts[event]);
  fclose(file);
}
