/* A plugin with two devices open and the image of kernels.c started on each. */
#ifndef CONTRACT_RIG_H
#define CONTRACT_RIG_H

#include "host.h"

enum { DEVICES = 2, STREAMS = 4, CELLS = 64, FIRST_DEVICE_NUMBER = 3, DEVICE_COUNT = 7 };

typedef enum kernel_id {
  APPEND,
  MIX,
  AWAIT_FLAG,
  WEIGH,
  INTROSPECT,
  REDUCE,
  REDUCE_WIDELY,
  DOOMED,
  KERNELS
} kernel_id;

typedef struct rig_device {
  sluice_device *device;
  sluice_module *module;
  sluice_kernel *kernels[KERNELS];
  sluice_stream *streams[STREAMS]; /* for kernels */
  sluice_stream *copies, *blocking;
  uint64_t *cells; /* in device memory; they start as zero */
} rig_device;

extern const sluice_plugin *plugin;
extern sluice_image image;
extern rig_device rig[DEVICES];
extern uint64_t *pinned; /* CELLS of them, zero too */

/* `model` is the path of the driver model that the plugin will load, or null. */
void rig_load(const char *plugin_path, const char *program_path, const char *model);
int rig_set_up(void **state);
int rig_tear_down(void **state);

bool plugin_is(const char *name);

/* Skips the test unless kernels can use `pinned`. */
void need_host_memory(void);

/* Skips the test unless there is a model. */
void *model_function(const char *name);
uint64_t counted(const char *event);

/* These return the position that the work took. */
#define LAUNCH(device, stream, kernel, ...)                                                        \
  launch_kernel((device), (stream), (kernel), (const uint64_t[]){__VA_ARGS__},                     \
                sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
uint64_t launch_kernel(const rig_device *device, sluice_stream *stream, kernel_id kernel,
                       const uint64_t *arguments, size_t count);
uint64_t copy_in(sluice_stream *stream, void *to, const void *from, size_t bytes);
uint64_t copy_out(sluice_stream *stream, void *to, const void *from, size_t bytes);

static inline uint64_t word(const volatile void *address) {
  return (uintptr_t)address;
}

/* Waits for everything on the stream. */
void drain(sluice_stream *stream);
/* Reads device memory once the stream's work is done. */
uint64_t fetch(sluice_stream *stream, const void *cell);
/* Polls until the position is complete, and fails if that takes many seconds. */
void poll_until(sluice_stream *stream, uint64_t position);

/* A kernel that waits for the host holds up the stream from hold until let_go. */
uint64_t hold(const rig_device *device, sluice_stream *stream);
void let_go(void);

typedef struct test_list {
  const struct CMUnitTest *tests;
  size_t count;
} test_list;
#define RIG_TEST(function) cmocka_unit_test_setup_teardown(function, rig_set_up, rig_tear_down)
#define TEST_LIST(name, ...)                                                                       \
  static const struct CMUnitTest name##_array[] = {__VA_ARGS__};                                   \
  const test_list name = {name##_array, sizeof name##_array / sizeof *name##_array}
#define TEST(name) static void name(__attribute__((unused)) void **state)

extern const test_list module_tests, memory_tests, timeline_tests, economy_tests, failure_tests,
    shutdown_tests;

#endif
