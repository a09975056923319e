/* Programs for job.sh and faults.sh, which judge their output and status. */
#include "../programs/footprint.h"
#include "../programs/steps.h"
#include "sluice/remote.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { LINKS = 20000, HOPS = 300, WORDS = 16 << 10 };

CHILD(print) {
  puts("from the program");
  fflush(stdout);
  for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device)
    printf("from device %d\n", omp_get_device_num());
  }
}

static void run_chain(unsigned *value) {
  for (unsigned key = 1; key <= LINKS; key++)
    device_step(value, key, SHORT);
#pragma omp taskwait
}

CHILD(chain) {
  unsigned value = 0;
#pragma omp target data map(value)
  run_chain(&value);
  CHECK_EQ(value, after_steps(LINKS));
}

CHILD(copying_chain) {
  unsigned value = 0;
  run_chain(&value);
  CHECK_EQ(value, after_steps(LINKS));
}

/* A buffer goes round the devices, and each makes one step with it. */
CHILD(relay) {
  const int devices = omp_get_num_devices(), host = omp_get_initial_device();
  unsigned *on[devices], value = 0;
  omp_depend_t after_the_last;
#pragma omp depobj(after_the_last) depend(inout : value)
  for (int device = 0; device < devices; device++)
    on[device] = omp_target_alloc(WORDS * sizeof value, device);
  CHECK(!omp_target_memcpy(on[0], &value, sizeof value, 0, 0, 0, host));
  for (int hop = 1; hop <= HOPS; hop++) {
    int from = (hop - 1) % devices, to = hop % devices;
    unsigned *here = on[to];
    omp_target_memcpy_async(here, on[from], WORDS * sizeof value, 0, 0, to, from, 1,
                            &after_the_last);
#pragma omp target device(to) is_device_ptr(here) nowait depend(inout : value)
    slow_step(here, hop, hop == 1 ? 20 * SLOW : SHORT);
  }
#pragma omp taskwait
  CHECK(!omp_target_memcpy(&value, on[HOPS % devices], sizeof value, 0, 0, host, HOPS % devices));
  CHECK_EQ(value, after_steps(HOPS));
}

static long server_cpu_microseconds(void) {
  struct timespec used;
#pragma omp target map(from : used)
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static long own_cpu_microseconds(void) {
  return clock() / (CLOCKS_PER_SEC / 1000000);
}

/* A rank that spun would use a processor, or its share of one, for the whole span. */
CHILD(rest) {
  enum { SPAN = 500000 };
  long server = server_cpu_microseconds(), own = own_cpu_microseconds();
  sleep_microseconds(SPAN);
#pragma omp target
  usleep(SPAN);
  CHECK(own_cpu_microseconds() - own < SPAN / 5);
  CHECK(server_cpu_microseconds() - server < SPAN / 5);
}

CHILD(pauses) {
  for (int round = 0; round < 4; round++) {
    unsigned value = 0;
    device_step(&value, 1, SLOW);
    while (!runtime_thread_count()) /* a thread takes its name once it runs */
      sleep_microseconds(1000);
#pragma omp taskwait
    CHECK_EQ(value, after_steps(1));
    CHECK_EQ(omp_pause_resource(round % 2 ? omp_pause_hard : omp_pause_soft, 0), 0);
    CHECK_EQ(runtime_threads_left(), 0);
  }
}

static void leave_work_pending(void) {
  static unsigned value;
  CHECK(regions_run_on_a_device());
  device_step(&value, 1, 20 * SLOW);
}

static int status_asked(void) {
  return (int)number_from_environment("STATUS", 0);
}

CHILD(end_by_exit) {
  leave_work_pending();
  exit(status_asked());
}

CHILD(end_by_quick_exit) {
  leave_work_pending();
  quick_exit(status_asked());
}

CHILD(end_at_once) {
  leave_work_pending();
  _exit(status_asked());
}

static void *exit_soon(void *unused) {
  sleep_microseconds(20000);
  quick_exit(status_asked());
  return unused;
}

static void dawdle(void) {
  sleep_microseconds(100000);
}

/* The handler runs when the servers have gone, while the main thread still waits for one. */
CHILD(end_beside_a_waiting_thread) {
  CHECK(!at_quick_exit(dawdle));
  CHECK(regions_run_on_a_device());
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, exit_soon, NULL));
#pragma omp target
  for (;;)
    usleep(1000);
}

/* The kernel never ends, so neither do the copies behind it. */
CHILD(end_with_large_copies_pending) {
  static char in[1 << 20], out[1 << 20];
  CHECK(regions_run_on_a_device());
#pragma omp target enter data map(alloc : in, out)
#pragma omp target nowait depend(out : in, out)
  for (;;)
    usleep(1000);
#pragma omp target update to(in) nowait depend(inout : in)
#pragma omp target update from(out) nowait depend(inout : out)
  dawdle();
  _exit(status_asked());
}

/* It goes to the plugin, as the runtime would for a library with an image of this size. */
CHILD(end_while_an_image_is_sent) {
  enum { BYTES = 256 << 20 };
  CHECK(regions_run_on_a_device());
  void *file = dlopen(getenv("PLUGIN"), RTLD_NOW);
  __typeof__(sluice_remote_plugin) *plugin_named = dlsym(file, "sluice_remote_plugin");
  sluice_image image = {memcpy(calloc(BYTES, 1), ELFMAG, sizeof ELFMAG), BYTES};
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, exit_soon, NULL));
  for (;;)
    plugin_named("cpu")->image_fits(0, &image);
}

CHILD(end_after_counting_devices) {
  CHECK(omp_get_num_devices() > 0);
  exit(status_asked());
}

CHILD(end_by_abort) {
  leave_work_pending();
  abort();
}

CHILD(end_by_exec) {
  leave_work_pending();
  execlp("true", "true", NULL);
}

static int status_of_fork(void (*body)(void)) {
  int status = -1;
  pid_t child = fork();
  if (child == 0) {
    body();
    exit(0);
  }
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void do_nothing(void) {}

static void offload(void) {
  CHECK(regions_run_on_a_device());
}

CHILD(forks) {
  leave_work_pending();
  CHECK_EQ(status_of_fork(do_nothing), 0);
  CHECK_EQ(status_of_fork(end_at_once), 1);
#pragma omp taskwait
  CHECK_EQ(status_of_fork(offload), 1);
  offload();
}

static int last_device(void) {
  return omp_get_num_devices() - 1;
}

/* Nobody waits for this kernel, and nothing more is sent. */
CHILD(server_is_killed) {
#pragma omp target device(last_device()) nowait
  raise(SIGKILL);
  pause();
}

CHILD(kernel_exits) {
#pragma omp target device(last_device())
  exit(0);
}

CHILD(kernel_reads_a_host_address) {
  int unmapped = 1, *address = &unmapped;
#pragma omp target device(last_device()) is_device_ptr(address)
  ++*address;
}
