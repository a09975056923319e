/* What the CPU plugin promises beyond the interface: which thread does the work, and that it leaves
 * nothing behind. */
#include "host.h"
#include "image.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Repeats `condition` until it holds. The alarm ends a test where it never does. */
#define EVENTUALLY(condition)                                                                      \
  while (!(condition))                                                                             \
  sched_yield()

enum { STREAMS = 4, TEST_SECONDS = 30, SETTLED_RUNS = 100, LONG_NS = 30000000 };

static const sluice_plugin *plugin;
static sluice_image image, sticky_image;
static sluice_device *device;
static sluice_module *module;
static sluice_kernel *kernel, *other_kernel;
static sluice_stream *streams[STREAMS], *blocking;
static struct probe probe;

static sluice_status refuse_thread(pthread_t *thread, const char *name, const char *pci_address,
                                   void (*body)(void *), void *argument) {
  (void)thread, (void)name, (void)pci_address, (void)body, (void)argument;
  return SLUICE_FAILED;
}

static sluice_image map_file(const char *path) {
  int file = open(path, O_RDONLY);
  off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
  void *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  assert_ptr_not_equal(bytes, MAP_FAILED);
  close(file);
  return (sluice_image){bytes, size};
}

static int open_plugin(void **state) {
  (void)state;
  void *library = dlopen(PLUGIN_FILE, RTLD_NOW);
  plugin = library ? dlsym(library, SLUICE_PLUGIN_SYMBOL) : NULL;
  image = map_file(IMAGE_FILE);
  sticky_image = map_file(STICKY_IMAGE_FILE);
  int devices;
  return plugin ? (int)plugin->open(&test_host, &devices) : 1;
}

static int open_device(void **state) {
  (void)state;
  alarm(TEST_SECONDS);
  probe = (struct probe){0};
  assert_ok(plugin->device_open(0, &device));
  assert_ok(plugin->module_load(device, &image, &module));
  assert_ok(plugin->module_kernel(module, "probe_kernel", &kernel));
  assert_ok(plugin->module_kernel(module, "other_kernel", &other_kernel));
  assert_ok(plugin->module_start(module, &(sluice_module_environment){.device_count = 1}));
  for (int i = 0; i < STREAMS; i++)
    assert_ok(plugin->stream_create(device, SLUICE_STREAM_COMPUTE, &streams[i]));
  assert_ok(plugin->stream_create(device, SLUICE_STREAM_BLOCKING, &blocking));
  return 0;
}

/* Unlike sync, this lends the plugin no thread. */
static void watch_until_idle(const sluice_stream *stream) {
  EVENTUALLY(stream->completed == stream->submitted);
}

static int close_device(void **state) {
  (void)state;
  for (int i = 0; i < STREAMS; i++)
    watch_until_idle(streams[i]);
  for (int i = 0; i < STREAMS; i++)
    plugin->stream_destroy(streams[i]);
  plugin->stream_destroy(blocking);
  plugin->module_unload(module);
  plugin->device_close(device);
  return 0;
}

static sluice_status launch(sluice_stream *stream, sluice_kernel *which, struct probe *argument,
                            uint64_t trips) {
  return plugin->launch(stream, &(sluice_launch){.kernel = which,
                                                 .argument_count = 1,
                                                 .bases = (void *[]){argument},
                                                 .offsets = (ptrdiff_t[]){0},
                                                 .trip_count = trips});
}

static bool runs_in_place(sluice_stream *stream, uint64_t trips) {
  assert_ok(launch(stream, kernel, &probe, trips));
  bool complete = stream->completed == stream->submitted;
  watch_until_idle(stream);
  return complete && pthread_equal(probe.thread, pthread_self());
}

static void settle(uint64_t trips) {
  for (int in_a_row = 0; in_a_row < SETTLED_RUNS;)
    in_a_row = runs_in_place(streams[0], trips) ? in_a_row + 1 : 0;
}

static size_t count_files(const char *pattern) {
  glob_t found;
  size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

static size_t count_threads(void) {
  return count_files("/proc/self/task/*");
}

static size_t count_sleeping_threads(void) {
  glob_t found;
  size_t count = 0;
  assert_int_equal(glob("/proc/self/task/*/stat", 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    char line[128] = "";
    FILE *file = fopen(found.gl_pathv[i], "r");
    count += file && fgets(line, sizeof line, file) && strstr(line, ") S ");
    if (file)
      fclose(file);
  }
  globfree(&found);
  return count;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(a_slow_first_run_does_not_keep_a_short_kernel_on_the_thread) {
  probe.sleep_ns = LONG_NS;
  assert_false(runs_in_place(streams[0], 0));
  probe.sleep_ns = 0;
  settle(0);
}

TEST(a_kernel_that_turns_long_goes_back_to_the_thread) {
  settle(0);
  probe.sleep_ns = LONG_NS;
  runs_in_place(streams[0], 0);
  assert_false(runs_in_place(streams[0], 0));
  probe.sleep_ns = 0;
  assert_false(runs_in_place(streams[0], 0));
}

TEST(many_more_trips_go_to_the_thread) {
  settle(10);
  assert_false(runs_in_place(streams[0], 10000000));
}

TEST(a_blocking_stream_needs_no_thread) {
  static char from[1 << 19] = "data", to[sizeof from];
  size_t threads = count_threads();
  probe.sleep_ns = LONG_NS / 10;
  assert_true(runs_in_place(blocking, 0));
  assert_true(runs_in_place(blocking, 0));
  assert_ok(plugin->copy(blocking, &(sluice_copy){.to = to, .from = from, .bytes = sizeof to}));
  assert_int_equal(blocking->completed, 3);
  assert_string_equal(to, "data");
  assert_true(count_threads() <= threads);
}

TEST(a_legacy_kernel_gets_no_leading_parameter) {
  assert_ok(plugin->launch(blocking, &(sluice_launch){.kernel = kernel,
                                                      .without_environment = true,
                                                      .argument_count = 2,
                                                      .bases = (void *[]){NULL, &probe},
                                                      .offsets = (ptrdiff_t[]){0, 0}}));
  assert_int_equal(probe.runs, 1);
}

TEST(a_small_copy_is_done_in_place) {
  int from = 7, to = 0;
  assert_ok(plugin->copy(streams[0], &(sluice_copy){.to = &to, .from = &from, .bytes = sizeof to}));
  assert_int_equal(streams[0]->completed, 1);
  assert_int_equal(to, 7);
}

TEST(a_large_copy_is_whole_whether_or_not_it_overlaps) {
  enum { WORDS = (3 << 20) + 1 };
  static uint32_t words[2 * WORDS];
  for (uint32_t i = 0; i < WORDS; i++)
    words[i] = i;
  sluice_copy copy = {.to = words + WORDS, .from = words, .bytes = WORDS * sizeof *words};
  assert_ok(plugin->copy(streams[0], &copy));
  assert_ok(plugin->sync(streams[0], 1, false));
  assert_memory_equal(words, words + WORDS, copy.bytes);
  copy.to = words + 1;
  assert_ok(plugin->copy(streams[0], &copy));
  assert_ok(plugin->sync(streams[0], 2, false));
  for (uint32_t i = 0; i < WORDS; i++)
    assert_int_equal(words[i + 1], i);
}

/* Adds a link to a chain that hops from stream to stream, and returns that link's stream. */
static sluice_stream *extend_chain(int link) {
  sluice_stream *before = streams[link % STREAMS], *stream = streams[(link + 1) % STREAMS];
  assert_ok(plugin->wait(stream, before, before->submitted));
  assert_ok(launch(stream, kernel, &probe, 0));
  return stream;
}

/* Returns once the obstacle that held up a chain of so many links has been lifted. */
static void build_backlog(int links) {
  static struct probe obstacle;
  obstacle = (struct probe){.held = true, .sleep_ns = LONG_NS / 10};
  int runs = probe.runs;
  assert_ok(launch(streams[0], other_kernel, &obstacle, 0));
  for (int link = 0; link < links; link++)
    extend_chain(link);
  assert_int_equal(probe.runs, runs);
  obstacle.held = false;
}

TEST(a_submitter_that_never_pauses_gets_back_to_running_in_place) {
  enum { BACKLOG = 2000 };
  settle(0);
  probe.runs = 0;
  build_backlog(BACKLOG);
  int link = BACKLOG;
  for (int in_a_row = 0; in_a_row < SETTLED_RUNS; link++) {
    sluice_stream *stream = extend_chain(link);
    bool here =
        stream->completed == stream->submitted && pthread_equal(probe.thread, pthread_self());
    in_a_row = here ? in_a_row + 1 : 0;
  }
  assert_int_equal(probe.runs, link);
}

/* Returns by how many bytes the heap grew while so many launches queued up behind a new kernel. */
static size_t heap_growth_for_backlog(sluice_kernel *first, int launches) {
  struct probe obstacle = {.held = true};
  size_t before = mallinfo2().uordblks;
  assert_ok(launch(streams[0], first, &obstacle, 0));
  for (int i = 0; i < launches; i++)
    assert_ok(launch(streams[0], first, &probe, 0));
  size_t growth = mallinfo2().uordblks - before;
  obstacle.held = false;
  watch_until_idle(streams[0]);
  return growth;
}

TEST(a_second_backlog_allocates_nothing) {
  assert_int_not_equal(heap_growth_for_backlog(kernel, 400), 0);
  /* The first backlog may have reused an entry, and the very first has no room for arguments. */
  assert_in_range(heap_growth_for_backlog(other_kernel, 390), 0, 100);
}

TEST(idle_threads_sleep_and_can_be_stopped) {
  EVENTUALLY(count_threads() == 1);
  for (int round = 0; round < 2; round++) {
    build_backlog(STREAMS);
    for (int i = 0; i < STREAMS; i++)
      watch_until_idle(streams[i]);
    assert_int_equal(count_threads(), 1 + STREAMS);
    EVENTUALLY(count_sleeping_threads() == STREAMS);
    plugin->stop_threads(device);
    EVENTUALLY(count_threads() == 1);
  }
}

TEST(a_forked_child_starts_threads_of_its_own) {
  assert_false(runs_in_place(streams[0], 0));
  EVENTUALLY(count_sleeping_threads() == count_threads() - 1);
  pid_t child = fork();
  if (child == 0) {
    alarm(TEST_SECONDS / 2);
    launch(streams[0], other_kernel, &probe, 0);
    watch_until_idle(streams[0]);
    _exit(probe.runs != 2);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

TEST(a_thread_that_cannot_start_fails_the_launch_only) {
  sluice_host usual = test_host;
  test_host.start_thread = refuse_thread;
  sluice_status status = launch(streams[0], kernel, &probe, 0);
  test_host = usual;
  assert_int_equal(status, SLUICE_FAILED);
  assert_int_equal(streams[0]->submitted, 0);
  assert_false(runs_in_place(streams[0], 0));
  assert_int_equal(probe.runs, 1);
}

TEST(an_image_that_cannot_be_unloaded_is_not_taken_for_the_next) {
  size_t descriptors = count_files("/proc/self/fd/*");
  for (int round = 0; round < 3; round++) {
    sluice_module *loaded;
    void *counter;
    size_t bytes;
    assert_ok(plugin->module_load(device, &sticky_image, &loaded));
    assert_ok(plugin->module_variable(loaded, "counter", &counter, &bytes));
    assert_int_equal((*(int *)counter)++, 0);
    plugin->module_unload(loaded);
  }
  assert_int_equal(count_files("/proc/self/fd/*"), descriptors);
}

TEST(a_symbol_of_a_library_is_not_the_images) {
  sluice_kernel *found;
  assert_int_equal(plugin->module_kernel(module, "nanosleep", &found), SLUICE_NOT_FOUND);
}

TEST(a_truncated_image_is_refused) {
  for (size_t size = 64; size < 8192; size *= 2) {
    sluice_module *loaded;
    assert_int_equal(plugin->module_load(device, &(sluice_image){image.bytes, size}, &loaded),
                     SLUICE_INVALID);
  }
}

TEST(all_allocations_together_stay_within_the_machines_memory) {
  enum { PARTS = 16 };
  sluice_device_info info;
  assert_ok(plugin->describe(0, &info));
  void *parts[PARTS + 1];
  int count = 0;
  while (count <= PARTS && plugin->allocate(device, SLUICE_MEMORY_DEVICE, info.memory_bytes / PARTS,
                                            &parts[count]) == SLUICE_OK)
    count++;
  assert_in_range(count, 1, PARTS);
  while (count)
    plugin->release(device, SLUICE_MEMORY_DEVICE, parts[--count]);
  assert_ok(plugin->allocate(device, SLUICE_MEMORY_DEVICE, info.memory_bytes / PARTS, parts));
  plugin->release(device, SLUICE_MEMORY_DEVICE, parts[0]);
}

#define ON_DEVICE(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_DEVICE(a_slow_first_run_does_not_keep_a_short_kernel_on_the_thread),
      ON_DEVICE(a_kernel_that_turns_long_goes_back_to_the_thread),
      ON_DEVICE(many_more_trips_go_to_the_thread),
      ON_DEVICE(a_blocking_stream_needs_no_thread),
      ON_DEVICE(a_legacy_kernel_gets_no_leading_parameter),
      ON_DEVICE(a_small_copy_is_done_in_place),
      ON_DEVICE(a_large_copy_is_whole_whether_or_not_it_overlaps),
      ON_DEVICE(a_submitter_that_never_pauses_gets_back_to_running_in_place),
      ON_DEVICE(a_second_backlog_allocates_nothing),
      ON_DEVICE(idle_threads_sleep_and_can_be_stopped),
      ON_DEVICE(a_forked_child_starts_threads_of_its_own),
      ON_DEVICE(a_thread_that_cannot_start_fails_the_launch_only),
      ON_DEVICE(an_image_that_cannot_be_unloaded_is_not_taken_for_the_next),
      ON_DEVICE(a_symbol_of_a_library_is_not_the_images),
      ON_DEVICE(a_truncated_image_is_refused),
      ON_DEVICE(all_allocations_together_stay_within_the_machines_memory),
  };
  return cmocka_run_group_tests(tests, open_plugin, NULL);
}
