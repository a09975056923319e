/* The model must be able to fail a test: it stops misuse, and it runs work late and out of order.
 *
 * usage: cuda-model-test PROGRAM, where PROGRAM holds the cubin of the contract suite's kernels. */
#include "common/elf_file.h"
#include "scenes.h"

#include <cuda.h>
#include <string.h>
#include <unistd.h>

static sluice_image cubin;
static CUcontext contexts[2];
static CUstream streams[2];
static CUevent event;
static CUdeviceptr cell;
static volatile unsigned *pinned;

static void must(CUresult result) {
  if (result != CUDA_SUCCESS)
    _exit(BROKEN);
}

void open_driver(void) {
  must(cuInit(0));
  for (int device = 0; device < 2; device++)
    must(cuDevicePrimaryCtxRetain(&contexts[device], device));
  must(cuCtxSetCurrent(contexts[0]));
  for (int i = 0; i < 2; i++)
    must(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
  must(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  must(cuMemAlloc(&cell, 256));
  must(cuMemAllocHost((void **)&pinned, 2 * sizeof *pinned));
  pinned[0] = pinned[1] = 0;
}

static void spin_until_told(void *unused) {
  (void)unused;
  while (!pinned[1])
    usleep(100);
}

static void block_stream(CUstream stream) {
  must(cuLaunchHostFunc(stream, spin_until_told, NULL));
}

static void free_memory_in_use(void) {
  block_stream(streams[0]);
  must(cuMemsetD32Async(cell, 1, 1, streams[0]));
  cuMemFree(cell);
}

static void free_pinned_memory_in_use(void) {
  block_stream(streams[0]);
  must(cuMemcpyHtoDAsync(cell, (void *)pinned, 4, streams[0]));
  cuMemFreeHost((void *)pinned);
}

static void use_freed_memory(void) {
  must(cuMemFree(cell));
  cuMemsetD32Async(cell, 1, 1, streams[0]);
}

static void copy_past_the_end(void) {
  cuMemcpyDtoHAsync((void *)pinned, cell + 254, 4, streams[0]);
}

static void touch_device_memory(void) {
  must(cuMemsetD32Async(cell, 1, 1, streams[0]));
  must(cuStreamSynchronize(streams[0]));
  pinned[0] = *(volatile unsigned *)cell;
}

static void wait_for_an_unrecorded_event(void) {
  cuStreamWaitEvent(streams[0], event, 0);
}

static void work_in_the_wrong_context(void) {
  must(cuCtxSetCurrent(contexts[1]));
  cuMemsetD32Async(cell, 1, 1, streams[0]);
}

static void work_without_a_context(void) {
  must(cuCtxSetCurrent(NULL));
  cuMemAlloc(&cell, 4);
}

static void use_a_destroyed_stream(void) {
  must(cuStreamDestroy(streams[0]));
  cuEventRecord(event, streams[0]);
}

/* Launches the kernel of that function, without preparing anything for it. */
static CUmodule launch(const char *function, size_t parameter_count) {
  elf_file file;
  CUmodule module;
  CUfunction kernel = NULL;
  if (elf_open(&file, cubin.bytes, cubin.size))
    _exit(BROKEN);
  must(cuModuleLoadData(&module, cubin.bytes));
  for (size_t i = 0; i < file.symbol_count && !kernel; i++)
    if (strstr(file.symbols[i].name, function))
      cuModuleGetFunction(&kernel, module, file.symbols[i].name);
  elf_close(&file);
  CUdeviceptr parameters[] = {cell, cell, cell};
  size_t bytes = parameter_count * sizeof *parameters;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  must(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, streams[0], NULL, extra));
  return module;
}

static void leave_out_a_parameter(void) {
  launch("_append_", 2);
}

static void unload_a_module_in_use(void) {
  block_stream(streams[0]);
  cuModuleUnload(launch("_append_", 3));
}

static void skip_the_constructors(void) {
  launch("_append_", 3);
  cuStreamSynchronize(streams[0]);
}

static void run_constructors_without_their_array(void) {
  launch("$init", 0);
  cuStreamSynchronize(streams[0]);
}

static void misuse_is_stopped_and_named(void **state) {
  (void)state;
  static const misuse cases[] = {
      {free_memory_in_use, "still uses"},
      {free_pinned_memory_in_use, "still uses"},
      {use_freed_memory, "not allocated"},
      {copy_past_the_end, "past the end"},
      {touch_device_memory, "host code touched device memory"},
      {wait_for_an_unrecorded_event, "never been recorded"},
      {work_in_the_wrong_context, "another context"},
      {work_without_a_context, "no current context"},
      {use_a_destroyed_stream, "destroyed"},
      {leave_out_a_parameter, "24 bytes of parameters"},
      {unload_a_module_in_use, "still queued"},
      {skip_the_constructors, "before the module's constructors"},
      {run_constructors_without_their_array, "init array lacks"},
  };
  expect_all_stopped(cases, sizeof cases / sizeof *cases);
}

static void exit_with_cell(void) {
  must(cuCtxSynchronize());
  must(cuMemcpyDtoH((void *)pinned, cell, sizeof *pinned));
  _exit((int)pinned[0]);
}

static void race(void) {
  must(cuMemsetD32Async(cell, 1, 1, streams[0]));
  must(cuMemsetD32Async(cell, 2, 1, streams[1]));
  exit_with_cell();
}

static void race_with_an_event(void) {
  must(cuMemsetD32Async(cell, 1, 1, streams[0]));
  must(cuEventRecord(event, streams[0]));
  must(cuStreamWaitEvent(streams[1], event, 0));
  must(cuMemsetD32Async(cell, 2, 1, streams[1]));
  /* The wait keeps the record that it saw, or this would deadlock. */
  must(cuEventRecord(event, streams[1]));
  exit_with_cell();
}

static void streams_race_unless_an_event_orders_them(void **state) {
  (void)state;
  assert_int_equal(values_seen(race), 1 << 1 | 1 << 2);
  assert_int_equal(values_seen(race_with_an_event), 1 << 2);
}

static void change_a_pinned_source(void) {
  pinned[0] = 1;
  must(cuMemcpyHtoDAsync(cell, (void *)pinned, sizeof *pinned, streams[0]));
  usleep(300);
  pinned[0] = 2;
  exit_with_cell();
}

static void change_a_pageable_source(void) {
  volatile unsigned pageable = 1;
  block_stream(streams[0]);
  must(cuMemcpyHtoDAsync(cell, (void *)&pageable, sizeof pageable, streams[0]));
  pageable = 2;
  pinned[1] = 1;
  exit_with_cell();
}

static void pinned_sources_are_read_late_and_pageable_ones_early(void **state) {
  (void)state;
  assert_true(values_seen(change_a_pinned_source) & 1 << 2);
  assert_int_equal(values_seen(change_a_pageable_source), 1 << 1);
}

/* Only the second stream can release the first, and the host never calls the driver. */
static void leave_work_alone(void) {
  block_stream(streams[0]);
  must(cuMemsetD32Async((CUdeviceptr)&pinned[0], 1, 1, streams[0]));
  usleep(5000);
  must(cuMemsetD32Async((CUdeviceptr)&pinned[1], 1, 1, streams[1]));
  while (!pinned[0])
    usleep(100);
}

static void only_poll(void) {
  for (int i = 0; i < 2000; i++)
    must(cuMemsetD32Async(cell, 2, 1, streams[0]));
  while (cuStreamQuery(streams[0]) == CUDA_ERROR_NOT_READY) {
  }
  exit_with_cell();
}

static void work_finishes_without_a_wait(void **state) {
  (void)state;
  assert_int_equal(values_seen(leave_work_alone), 1 << 0);
  assert_int_equal(values_seen(only_poll), 1 << 2);
}

int main(int argc, char **argv) {
  cubin = scenes_image(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(misuse_is_stopped_and_named),
      cmocka_unit_test(streams_race_unless_an_event_orders_them),
      cmocka_unit_test(pinned_sources_are_read_late_and_pageable_ones_early),
      cmocka_unit_test(work_finishes_without_a_wait),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
