/* Threads, libraries and pauses come and go, and leave nothing behind. Each case has a process of
 * its own. */
#include "../child.h"
#include "../footprint.h"
#include "../library.h"
#include "../pending_work.h"

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#define OWN_PROCESS(name)                                                                          \
  CASE(name) {                                                                                     \
    CHECK_CHILD(#name "_child", "OMP_TARGET_OFFLOAD=mandatory");                                   \
  }                                                                                                \
  static void name##_body();                                                                       \
  CHILD(name##_child) {                                                                            \
    alarm(CASE_SECONDS);                                                                           \
    name##_body();                                                                                 \
  }                                                                                                \
  static void name##_body()

extern "C" void *llvm_omp_target_alloc_host(size_t bytes, int device);
extern "C" void llvm_omp_target_free_host(void *address, int device);

struct footprint {
  long heap = heap_bytes(), descriptors = descriptor_count();
  long threads = runtime_thread_count(), driver_objects = driver_object_count();
};

/* The models never free the records of what they have destroyed, nor the code that they run. */
static void check_flat(const footprint &before, long most_heap_bytes) {
  footprint after;
  if (!device_is_gpu()) {
    CHECK_AT_MOST(after.heap - before.heap, most_heap_bytes);
    CHECK_AT_MOST(after.descriptors - before.descriptors, 0);
  }
  /* Streams, their threads and their events are made on demand, up to a limit. */
  CHECK_AT_MOST(after.threads - before.threads, 8);
  CHECK_AT_MOST(after.driver_objects - before.driver_objects, 40);
}

static void run_threads(int count) {
  enum { AT_ONCE = 4 };
  for (int round = 0; round < count / AT_ONCE; round++) {
    work pending[AT_ONCE];
    std::vector<std::thread> threads;
    for (work &each : pending)
      threads.emplace_back([&each, round] {
        CHECK(regions_run_on_a_device());
        start_work(&each, round % SHAPES, round % 5 ? SHORT : SLOW);
      });
    for (std::thread &each : threads)
      each.join();
    for (work &each : pending)
      finish_work(&each);
  }
}

OWN_PROCESS(thousands_of_threads) {
  run_threads(400);
  footprint before;
  run_threads(device_is_gpu() ? 1000 : 3000);
  check_flat(before, 64L * KIB);
}

struct loaded : library {
  ~loaded() {
    CHECK_EQ(dlclose(handle), 0);
  }
};

static loaded first() {
  return {open_library("$ORIGIN/libfirst.so", "count_call")};
}

static loaded second() {
  return {open_library("$ORIGIN/libsecond.so", "append_key")};
}

static void reload(int count) {
  for (int round = 0; round < count; round++) {
    unsigned value = 0;
    first().function(&value);
    second().function(&value);
#pragma omp taskwait
    CHECK_EQ(value, 17);
  }
}

OWN_PROCESS(libraries_reloaded_in_a_loop) {
  reload(20);
  footprint before;
  reload(device_is_gpu() ? 50 : 500);
  check_flat(before, 8L * KIB);
}

/* The loader's lock is held while a library's constructors and destructors run. */
OWN_PROCESS(threads_load_libraries_while_others_offload) {
  std::atomic<bool> loading{true};
  setenv("SLOW_CONSTRUCTOR", "1", 1);
  CHECK(regions_run_on_a_device()); /* the first use must not overlap; see docs/lifetime.md */
  std::thread offloading([&] {
    while (loading)
      CHECK(regions_run_on_a_device());
  });
  for (int round = 0; round < 20; round++) {
    first();
    second();
  }
  loading = false;
  offloading.join();
}

/* Its task has not reached the device: it stands behind a host task, which stands behind a kernel.
 */
OWN_PROCESS(unloading_waits_for_tasks_that_are_not_issued) {
  unsigned value = 0;
  device_step(&value, 0, 10 * SLOW);
  host_step(&value, 4, SLOW);
  first().function(&value);
#pragma omp taskwait
  CHECK_EQ(value, 41);
}

/* The library comes after the last construct, so the runtime has not looked at it. */
OWN_PROCESS(an_unused_library_does_not_make_exit_wait_for_another_thread) {
  static std::atomic<bool> is_queued;
  std::thread([] {
    static unsigned never_set;
#pragma omp target nowait map(never_set)
    while (!*(volatile unsigned *)&never_set)
      linger(SLOW);
    is_queued = true;
    for (;;)
      pause();
  }).detach();
  while (!is_queued)
    sleep_microseconds(100);
  open_library("$ORIGIN/libfirst.so", "count_call");
}

static void use_devices() {
  static float small[100], large[1 << 20];
  float before = large[1];
  work pending;
  for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target teams distribute parallel for nowait device(device) map(small, large)           \
    depend(inout : large)
    for (int i = 0; i < 1 << 20; i++)
      large[i] += 1 + small[i % 100];
  }
  start_work(&pending, WITH_HOST_SUCCESSOR, SLOW);
#pragma omp taskwait
  finish_work(&pending);
  CHECK(large[1] == before + (float)omp_get_num_devices());
}

static void pause_devices(omp_pause_resource_t kind) {
  for (int device = 0; device < omp_get_num_devices(); device++)
    CHECK_EQ(omp_pause_resource(kind, device), 0);
}

OWN_PROCESS(a_soft_pause_ends_threads_and_frees_large_buffers) {
  use_devices();
  footprint busy;
  CHECK(busy.threads > 0);
  pause_devices(omp_pause_soft);
  CHECK_EQ(runtime_threads_left(), 0);
  CHECK(device_is_gpu() ? driver_object_count() < busy.driver_objects
                        : heap_bytes() < busy.heap - 4L * MIB);
  use_devices();
}

static bool cuda_context_is_open() {
  using query = int (*)(int device, unsigned *flags, int *active);
  auto get_state = (query)dlsym(gpu_driver(), "cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int active = 0;
  return get_state && get_state(0, &flags, &active) == 0 && active;
}

OWN_PROCESS(a_hard_pause_closes_devices) {
  unsigned value = 0;
  omp_get_num_devices();
  host_step(&value, 1, SHORT); /* libomp takes a megabyte for a thread's tasks */
  footprint unused;
  for (int round = 0; round < 3; round++) {
    use_devices();
    CHECK(device_is_gpu() ? driver_object_count() > unused.driver_objects
                          : descriptor_count() > unused.descriptors);
    if (round == 2)
      CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    else
      pause_devices(omp_pause_hard);
    CHECK_EQ(runtime_threads_left(), 0);
    CHECK_EQ(driver_object_count(), unused.driver_objects);
    CHECK(!device_is_gpu() || !cuda_context_is_open());
    check_flat(unused, 768L * KIB); /* a slab of the pool would show */
  }
}

OWN_PROCESS(hard_pauses_in_a_loop) {
  enum { ROUNDS = 50 };
  work pending;
  auto cycle = [&](int count) {
    for (int round = 0; round < count; round++) {
      start_work(&pending, round % SHAPES, SLOW);
      pause_devices(omp_pause_hard);
      finish_work(&pending);
    }
  };
  cycle(SHAPES);
  footprint before;
  cycle(ROUNDS);
  check_flat(before, 16L * KIB);
}

CASE(hard_pauses_beside_threads_that_watch_the_streams) {
  CHECK_CHILD("hard_pauses_in_a_loop_child", "SLUICE_POLICY=critical-path");
  CHECK_CHILD("a_hard_pause_loses_no_data_child", "SLUICE_TRACE=/dev/null");
  CHECK_CHILD("a_hard_pause_loses_no_data_child", "SLUICE_WATCHDOG=60s");
  CHECK_CHILD("a_soft_pause_ends_threads_and_frees_large_buffers_child", "SLUICE_WATCHDOG=60s");
}

OWN_PROCESS(a_hard_pause_loses_no_data) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  unsigned value = 0;
#pragma omp target enter data map(to : value)
  device_step(&value, 1, SLOW);
  pause_devices(omp_pause_hard);
  device_step(&value, 2, SLOW);
#pragma omp target exit data map(from : value) depend(inout : value)
  CHECK_EQ(value, after_steps(2));

  unsigned read = 0;
  void *allocated = omp_target_alloc(sizeof value, device);
  CHECK_EQ(omp_target_memcpy(allocated, &value, sizeof value, 0, 0, device, host), 0);
  pause_devices(omp_pause_hard);
  CHECK_EQ(omp_target_memcpy(&read, allocated, sizeof value, 0, 0, host, device), 0);
  CHECK_EQ(read, value);
  omp_target_free(allocated, device);

  auto *pinned = (unsigned *)llvm_omp_target_alloc_host(sizeof value, device);
  *pinned = 0;
  pause_devices(omp_pause_hard);
  device_step(pinned, 1, SHORT);
#pragma omp taskwait
  CHECK_EQ(*pinned, 1);
  llvm_omp_target_free_host(pinned, device);

  value = 0;
  loaded with_a_global = first();
  with_a_global.function(&value);
  pause_devices(omp_pause_hard);
  with_a_global.function(&value);
#pragma omp taskwait
  CHECK_EQ(value, 12);
}

OWN_PROCESS(a_hard_pause_is_refused_while_another_thread_has_a_task) {
  std::atomic<int> stage{0};
  unsigned value = 0;
  std::thread other([&] {
    omp_event_handle_t obstacle = hold(&value);
    device_step(&value, 1, SHORT);
    for (stage = 1; stage != 2;)
      sleep_microseconds(100);
    omp_fulfill_event(obstacle);
  });
  while (stage != 1)
    sleep_microseconds(100);
  CHECK(omp_pause_resource(omp_pause_hard, omp_get_default_device()) != 0);
  stage = 2;
  other.join();
  CHECK_EQ(value, 1);
  pause_devices(omp_pause_hard);
}

OWN_PROCESS(a_pause_is_refused_inside_a_region_and_for_a_bad_kind) {
  unsigned value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    device_step(&value, 1, SLOW);
    CHECK(omp_pause_resource(omp_pause_hard, 0) != 0);
    CHECK(omp_pause_resource_all(omp_pause_hard) != 0);
    device_step(&value, 2, SHORT);
  }
  CHECK_EQ(value, after_steps(2));
  CHECK(omp_pause_resource((omp_pause_resource_t)0, 0) != 0);
  CHECK(omp_pause_resource(omp_pause_soft, omp_get_num_devices() + 1) != 0);
}

CHILD(use_devices_and_print_the_process_number) {
  use_devices();
  reload(1);
  printf("%d", getpid());
}

/* libomp registers each process in a file that is named after it. */
CASE(no_file_is_left) {
  char folder[] = "/tmp/sluice-test-XXXXXX";
  if (!CHECK(mkdtemp(folder) && chdir(folder) == 0))
    return;
  std::string temporary = std::string("TMPDIR=") + folder, home = std::string("HOME=") + folder;
  const char *const settings[] = {temporary.c_str(), home.c_str(), nullptr};
  static outcome ended;
  spawn_child(&ended, "use_devices_and_print_the_process_number", settings);
  CHECK_EQ(ended.status, 0);
  auto is_named_after_it = [](const char *name) {
    return strstr(name, (std::string("_") + ended.out + "_").c_str()) != nullptr;
  };
  CHECK_EQ(count_entries("/dev/shm", is_named_after_it), 0);
  CHECK(chdir("/") == 0 && rmdir(folder) == 0);
}
