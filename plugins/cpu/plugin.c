/* The CPU plugin: devices that run x86-64 images on the host's own processors. */
#include "crew.h"
#include "kernel.h"
#include "memory.h"
#include "module.h"
#include "spinners.h"
#include "stream.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define ARCHITECTURE "x86-64"

enum { DEFAULT_DEVICES = 4, FEWEST_STREAMS = 4, MOST_STREAMS = 16, VENDOR_LLVM = 10 };

int cpu_default_threads;

static _Atomic int open_devices;

/* libomp reads the same variable, and reports a bad value. Asking libomp instead would give the
 * calling task's value, which is not the device's. */
static int default_threads(void) {
  const char *setting = getenv("OMP_NUM_THREADS");
  long threads = setting ? strtol(setting, NULL, 10) : 0;
  return threads > 0 && threads <= INT_MAX ? (int)threads : at_least(plugin_host->processors, 1);
}

static void forget_threads(void) {
  streams_forget_threads();
  crew_forget_threads();
  spinners_forget();
}

static sluice_status open_plugin(const sluice_host *host, int *device_count) {
  plugin_host = host;
  cpu_default_threads = default_threads();
  if (pthread_atfork(NULL, NULL, forget_threads) != 0)
    return PLUGIN_NO_HOST_MEMORY();
  *device_count = host->cpu_devices > 0 ? host->cpu_devices : DEFAULT_DEVICES;
  return spinners_take_over();
}

static sluice_status describe(int index, sluice_device_info *info) {
  *info = (sluice_device_info){
      .name = "CPU",
      .architecture = ARCHITECTURE,
      .memory_bytes = memory_capacity(),
      .compute_streams = at_most(at_least(plugin_host->processors, FEWEST_STREAMS), MOST_STREAMS),
      .copies_pageable = true,
      .copies_use_cores = true,
      .most_pitch = PTRDIFF_MAX,
      .reaches_host_memory = true,
      .vendor = VENDOR_LLVM};
  snprintf(info->uid, sizeof info->uid, "cpu-%d", index);
  return SLUICE_OK;
}

static sluice_status image_fits(int index, const sluice_image *image) {
  (void)index;
  return image_check(image);
}

static void image_architecture(const sluice_image *image, char *text, size_t room) {
  (void)image;
  snprintf(text, room, ARCHITECTURE);
}

static sluice_status device_open(int index, sluice_device **opened) {
  sluice_device *device = malloc(sizeof *device);
  if (!device)
    return PLUGIN_FAIL(SLUICE_NO_MEMORY, "no memory to open CPU device %d", index);
  *device = (sluice_device){.streams_lock = PTHREAD_MUTEX_INITIALIZER};
  open_devices++;
  *opened = device;
  return SLUICE_OK;
}

static void device_close(sluice_device *device) {
  free(device);
  if (--open_devices == 0)
    crew_stop();
}

static void stop_threads(sluice_device *device) {
  streams_stop_threads(device);
  crew_stop();
}

/* Whoever finishes an operation raises `completed`, so there is nothing to arrange or to fetch. */
static sluice_status mark(sluice_stream *stream, uint64_t position) {
  (void)stream, (void)position;
  return SLUICE_OK;
}

static sluice_status poll_stream(sluice_stream *stream) {
  (void)stream;
  return SLUICE_OK;
}

static bool is_brief(const sluice_launch *launch) {
  return kernel_expected_ns(launch->kernel, launch->trip_count) < TINY_WORK_NS;
}

__attribute__((visibility("default"))) const sluice_plugin sluice_plugin_table = {
    .abi = SLUICE_PLUGIN_ABI,
    .name = "cpu",
    .waits_across_devices = true,
    .runs_in_process = true,
    .open = open_plugin,
    .describe = describe,
    .image_fits = image_fits,
    .device_open = device_open,
    .device_close = device_close,
    .module_load = module_load,
    .module_variable = module_variable,
    .module_kernel = module_kernel,
    .module_start = module_start,
    .module_unload = module_unload,
    .allocate = memory_allocate,
    .release = memory_release,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .copy = stream_copy,
    .launch = stream_launch,
    .wait = stream_wait,
    .mark = mark,
    .poll = poll_stream,
    .sync = stream_sync,
    .image_architecture = image_architecture,
    .stop_threads = stop_threads,
    .time = stream_time,
    .is_brief = is_brief,
};
