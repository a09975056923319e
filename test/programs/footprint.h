/* What the process holds, for tests of bounds and leaks. */
#ifndef TEST_PROGRAMS_FOOTPRINT_H
#define TEST_PROGRAMS_FOOTPRINT_H

#include "harness.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

#define CHECK_AT_MOST(actual, most) check_at_most(actual, most, #actual, __FILE_NAME__, __LINE__)

/* With SHOW_FIGURES=1 in the environment it prints each value. */
static inline void check_at_most(long actual, long most, const char *text, const char *file,
                                 int line) {
  if (actual > most)
    check_equal(actual, most, text, file, line);
  else if (number_from_environment("SHOW_FIGURES", 0))
    printf("%s:%d: %s is %ld %s\n", file, line, text, actual, case_stage);
}

static inline long heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (long)(heap.uordblks + heap.hblkhd);
}

/* The most that has been resident so far. */
static inline long peak_bytes(void) {
  char line[128];
  long kibibytes = 0;
  FILE *status = fopen("/proc/self/status", "re");
  if (!status)
    abort();
  while (!kibibytes && fgets(line, sizeof line, status))
    if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
      kibibytes = strtol(line + strlen("VmHWM:"), NULL, 10);
  fclose(status);
  if (!kibibytes)
    abort();
  return kibibytes * KIB;
}

static inline long count_entries(const char *path, bool (*counts)(const char *name)) {
  long count = 0;
  DIR *folder = opendir(path);
  if (!folder)
    abort();
  for (const struct dirent *entry; (entry = readdir(folder));)
    count += entry->d_name[0] != '.' && (!counts || counts(entry->d_name));
  closedir(folder);
  return count;
}

static inline long descriptor_count(void) {
  return count_entries("/proc/self/fd", NULL);
}

static inline bool is_runtime_thread(const char *id) {
  char path[300], name[32] = "";
  snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
  FILE *file = fopen(path, "re");
  if (!file)
    return false; /* it has just ended */
  bool is_ours = fgets(name, sizeof name, file) && strncmp(name, "sluice", strlen("sluice")) == 0;
  fclose(file);
  return is_ours;
}

static inline long runtime_thread_count(void) {
  return count_entries("/proc/self/task", is_runtime_thread);
}

/* The system goes on listing a thread for a moment after it has been joined. */
static inline long runtime_threads_left(void) {
  for (int round = 0; round < 2000 && runtime_thread_count(); round++)
    usleep(1000);
  return runtime_thread_count();
}

/* Null unless the runtime has loaded one. */
static inline void *gpu_driver(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver ? driver : dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

static inline bool device_is_gpu(void) {
  return omp_get_num_devices() && gpu_driver();
}

/* Streams, events, modules and allocations that a driver model has made and not got back. */
static inline long driver_object_count(void) {
  typedef uint64_t counter(const char *event);
  counter *count = gpu_driver() ? (counter *)dlsym(gpu_driver(), "model_count") : NULL;
  return count ? (long)(count("create") - count("destroy")) : 0;
}

#endif
