/* Work that spans devices, for the scripts beside it to judge. Each pattern checks its results.
 *
 * usage: several PATTERN [DEVICE...], where no list means every device
 *
 * DEVICE counts the GPUs first and then the CPU device, whichever way the linker ordered the
 * images. */
#include <dlfcn.h>
#include <err.h>
#include <glob.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *llvm_omp_target_alloc_host(size_t bytes, int device);

enum { MOST_DEVICES = 32, LAPS = 50, WORDS = 700000, SOURCES = 7 };

static int devices[MOST_DEVICES], device_count;

unsigned stamp;
#pragma omp declare target enter(stamp)

/* The libraries that this is linked against are older than the routine. */
static const char *uid_of(int device) {
  return ((const char *(*)(int))dlsym(RTLD_DEFAULT, "omp_get_uid_from_device"))(device);
}

static int device_at(long place) {
  for (int gpus = 1; gpus >= 0; gpus--)
    for (int device = 0; device < omp_get_num_devices(); device++)
      if ((strncmp(uid_of(device), "GPU", 3) == 0) == gpus && place-- == 0)
        return device;
  errx(2, "there are only %d devices", omp_get_num_devices());
}

static void list(void) {
  for (int i = 0; i < device_count; i++) {
    int number = -1;
#pragma omp target device(devices[i]) map(from : number)
    number = omp_is_initial_device() ? -1 : omp_get_device_num();
    if (number != devices[i])
      errx(3, "a kernel for device %d ran on %d", devices[i], number);
    puts(uid_of(devices[i]));
  }
}

static void expect_laps(unsigned got) {
  unsigned wanted = 0;
  for (int step = 0; step < LAPS * device_count; step++)
    wanted = wanted * 31 + step + devices[step % device_count];
  if (got != wanted)
    errx(3, "the chain ran out of order");
}

/* The devices take turns with pinned memory, so nothing but the dependence orders them. */
static void ring(void) {
  unsigned *cell = llvm_omp_target_alloc_host(sizeof *cell, devices[0]);
  *cell = 0;
  for (int step = 0; step < LAPS * device_count; step++) {
#pragma omp target nowait device(devices[step % device_count]) is_device_ptr(cell)                 \
    depend(inout : cell[0])
    *cell = *cell * 31 + step + omp_get_device_num();
  }
#pragma omp taskwait
  expect_laps(*cell);
}

static void mapped_ring(void) {
  static unsigned cell;
  for (int step = 0; step < LAPS * device_count; step++) {
#pragma omp target nowait device(devices[step % device_count]) map(cell) depend(inout : cell)
    cell = cell * 31 + step + omp_get_device_num();
  }
#pragma omp taskwait
  expect_laps(cell);
}

/* One kernel waits for more streams than a barrier packet has room for. */
static void gather(void) {
  unsigned *cells = llvm_omp_target_alloc_host((SOURCES + 1) * sizeof *cells, devices[0]);
  for (int round = 0; round < 3; round++) {
    memset(cells, 0, (SOURCES + 1) * sizeof *cells);
    for (int i = 1; i <= SOURCES; i++) {
#pragma omp target nowait device(devices[i % device_count]) is_device_ptr(cells)                   \
    depend(out : cells[i])
      cells[i] = 1U << i;
    }
#pragma omp target nowait device(devices[0]) is_device_ptr(cells)                                  \
    depend(iterator(i = 1 : SOURCES + 1), in : cells[i])
    for (int i = 1; i <= SOURCES; i++)
      cells[0] += cells[i];
#pragma omp taskwait
    if (cells[0] != (2U << SOURCES) - 2)
      errx(3, "a kernel ran before one of its predecessors");
  }
}

/* A buffer travels from device to device, and each adds to it. */
static void pass_buffer(void) {
  static unsigned host[WORDS];
  unsigned *from = host;
  int from_device = omp_get_initial_device();
  for (unsigned i = 0; i < WORDS; i++)
    host[i] = i;
  for (int turn = 0; turn < device_count; turn++) {
    unsigned *to = omp_target_alloc(sizeof host, devices[turn]);
    if (!to || omp_target_memcpy(to, from, sizeof host, 0, 0, devices[turn], from_device))
      errx(3, "cannot copy to device %d", devices[turn]);
#pragma omp target device(devices[turn]) is_device_ptr(to)
    for (int i = 0; i < WORDS; i++)
      to[i]++;
    from = to;
    from_device = devices[turn];
  }
  omp_target_memcpy(host, from, sizeof host, 0, 0, omp_get_initial_device(), from_device);
  for (unsigned i = 0; i < WORDS; i++)
    if (host[i] != i + device_count)
      errx(3, "word %u is wrong", i);
}

/* A variable is part of an image, not an allocation that peers could be given. */
static void pass_variable(void) {
  int first = devices[0], second = devices[1];
#pragma omp target device(first)
  stamp = 77;
  omp_target_memcpy(omp_get_mapped_ptr(&stamp, second), omp_get_mapped_ptr(&stamp, first),
                    sizeof stamp, 0, 0, second, first);
#pragma omp target update device(second) from(stamp)
  if (stamp != 77)
    errx(3, "the variable did not arrive");
}

/* Prints the processors of each thread whose name begins so, after `label` or else that name. */
static void print_threads(const char *prefix, const char *label) {
  char name[32], line[256], processors[64];
  glob_t threads;
  if (glob("/proc/self/task/*/status", 0, NULL, &threads))
    errx(3, "cannot list the threads");
  for (size_t i = 0; i < threads.gl_pathc; i++) {
    FILE *status = fopen(threads.gl_pathv[i], "r");
    if (!status)
      continue;
    if (fgets(line, sizeof line, status) && sscanf(line, "Name: %31s", name) == 1 &&
        strncmp(name, prefix, strlen(prefix)) == 0)
      while (fgets(line, sizeof line, status))
        if (sscanf(line, "Cpus_allowed_list: %63s", processors) == 1)
          printf("%s on %s\n", label ? label : name, processors);
    fclose(status);
  }
  globfree(&threads);
}

/* A host task that depends on a kernel needs a helper thread. */
static void start_helper(int device) {
  static unsigned cell;
#pragma omp target nowait device(device) map(cell) depend(inout : cell)
  cell++;
#pragma omp task depend(inout : cell)
  cell++;
#pragma omp taskwait
}

/* A helper's name starts with sluice-h, its device's number and a dot. */
static void helpers(void) {
  for (int i = 0; i < device_count; i++) {
    char prefix[32], label[32];
    snprintf(prefix, sizeof prefix, "sluice-h%d.", devices[i]);
    snprintf(label, sizeof label, "helper %d", i);
    start_helper(devices[i]);
    print_threads(prefix, label);
  }
}

static void all_threads(void) {
  for (int i = 0; i < device_count; i++)
    start_helper(devices[i]);
  print_threads("", NULL);
}

/* Keeps its devices until standard input ends. */
static void stay(void) {
  list();
  fflush(stdout);
  while (getchar() != EOF) {
  }
}

static void *list_and_exit(void *unused) {
  (void)unused;
  list();
  exit(0);
}

/* An exit from another thread than the main one stops the GPUs first, and the CPU device later. */
static void exit_from_thread(void) {
  pthread_t thread;
  alarm(60);
  if (pthread_create(&thread, NULL, list_and_exit, NULL) == 0)
    pthread_join(thread, NULL);
  errx(3, "the thread did not end the process");
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } patterns[] = {{"list", list},          {"ring", ring},
                  {"gather", gather},      {"mapped-ring", mapped_ring},
                  {"buffer", pass_buffer}, {"variable", pass_variable},
                  {"helpers", helpers},    {"threads", all_threads},
                  {"stay", stay},          {"exit", exit_from_thread}};
  device_count = argc > 2 ? argc - 2 : omp_get_num_devices();
  for (int i = 0; i < device_count && i < MOST_DEVICES; i++)
    devices[i] = device_at(argc > 2 ? strtol(argv[2 + i], NULL, 10) : i);
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
    if (argc > 1 && device_count <= MOST_DEVICES && strcmp(argv[1], patterns[i].name) == 0) {
      patterns[i].run();
      return 0;
    }
  errx(2, "expected PATTERN [DEVICE...]");
}
