/* Devices, modules and launches. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

TEST(devices_describe_themselves) {
  sluice_device_info info[DEVICES];
  for (int index = 0; index < DEVICES; index++) {
    assert_ok(plugin->describe(index, &info[index]));
    assert_true(info[index].name[0] && info[index].architecture[0] && info[index].uid[0]);
    assert_true(info[index].memory_bytes > 0 && info[index].compute_streams > 0);
  }
  assert_string_not_equal(info[0].uid, info[1].uid);
}

TEST(missing_symbols_are_named) {
  sluice_kernel *kernel;
  void *address;
  size_t bytes;
  assert_fails(plugin->module_kernel(rig[0].module, "absent", &kernel), SLUICE_NOT_FOUND, "absent");
  assert_fails(plugin->module_variable(rig[0].module, "absent", &address, &bytes), SLUICE_NOT_FOUND,
               "absent");
}

TEST(a_truncated_image_is_refused) {
  sluice_image half = {image.bytes, image.size / 2};
  sluice_module *module;
  forget_failure();
  assert_true(plugin->image_fits(0, &half) != SLUICE_OK ||
              plugin->module_load(rig[0].device, &half, &module) != SLUICE_OK);
  assert_non_null(strstr(last_failure(), "image"));
}

static void *variable_on(const rig_device *device, const char *name) {
  void *address = NULL;
  size_t bytes = 0;
  assert_ok(plugin->module_variable(device->module, name, &address, &bytes));
  assert_int_equal(bytes, sizeof(long));
  return address;
}

TEST(each_device_has_its_own_number_and_variables) {
  pinned[0] = 100;
  copy_in(rig[1].streams[0], variable_on(&rig[1], "variable"), pinned, sizeof *pinned);
  for (int index = 0; index < DEVICES; index++) {
    sluice_stream *stream = rig[index].streams[0];
    uint64_t *answers = rig[index].cells, expected = index == 0 ? 42 : 101;
    LAUNCH(&rig[index], stream, INTROSPECT, word(answers));
    assert_int_equal(fetch(stream, &answers[0]), FIRST_DEVICE_NUMBER + index);
    assert_int_equal(fetch(stream, &answers[1]), 0);
    assert_int_equal(fetch(stream, &answers[2]), expected);
    assert_int_equal(fetch(stream, variable_on(&rig[index], "variable")), expected);
  }
}

TEST(constructors_run_by_priority_and_destructors_at_unload) {
  need_host_memory();
  sluice_stream *stream = rig[0].streams[0];
  assert_int_equal(fetch(stream, variable_on(&rig[0], "history")), 12);
  assert_int_equal(fetch(stream, variable_on(&rig[0], "birthplace")), FIRST_DEVICE_NUMBER);
  pinned[0] = word(&pinned[1]);
  copy_in(stream, variable_on(&rig[0], "epitaph"), pinned, sizeof *pinned);
  drain(stream);
  assert_int_equal(pinned[1], 0);
  plugin->module_unload(rig[0].module);
  rig[0].module = NULL;
  assert_int_equal(pinned[1], 12);
}

TEST(arguments_arrive_whole_and_in_order) {
  uint64_t big = UINT64_C(1) << 40;
  sluice_stream *streams[] = {rig[0].streams[0], rig[0].blocking};
  for (int i = 0; i < 2; i++) {
    LAUNCH(&rig[0], streams[i], WEIGH, word(&rig[0].cells[i]), 1, 10, 100, 1000, 10000, 100000,
           1000000, big);
    assert_int_equal(fetch(streams[i], &rig[0].cells[i]), 7654321 + 8 * big);
  }
}

/* The wide reduction outgrows the buffer that queued ones still use. */
TEST(reductions_run_side_by_side) {
  enum { ROUNDS = 5, WIDE = 32 };
  uint64_t *cells = rig[0].cells;
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < STREAMS; i++)
      LAUNCH(&rig[0], rig[0].streams[i], REDUCE, word(&cells[i]));
    if (round == 2)
      LAUNCH(&rig[0], rig[0].streams[0], REDUCE_WIDELY, word(&cells[CELLS - WIDE]));
  }
  for (int i = 0; i < STREAMS; i++)
    assert_int_equal(fetch(rig[0].streams[i], &cells[i]), ROUNDS * 499500);
  assert_int_equal(fetch(rig[0].streams[0], &cells[CELLS - 1]), 100);
}

TEST(work_goes_on_after_threads_have_stopped) {
  sluice_stream *stream = rig[0].streams[0];
  for (uint64_t round = 0; round < 2; round++) {
    LAUNCH(&rig[0], stream, APPEND, word(&rig[0].cells[round]), 5);
    assert_int_equal(fetch(stream, &rig[0].cells[round]), 5);
    if (plugin->stop_threads)
      plugin->stop_threads(rig[0].device);
  }
}

TEST_LIST(module_tests, RIG_TEST(devices_describe_themselves), RIG_TEST(missing_symbols_are_named),
          RIG_TEST(a_truncated_image_is_refused),
          RIG_TEST(each_device_has_its_own_number_and_variables),
          RIG_TEST(constructors_run_by_priority_and_destructors_at_unload),
          RIG_TEST(arguments_arrive_whole_and_in_order), RIG_TEST(reductions_run_side_by_side),
          RIG_TEST(work_goes_on_after_threads_have_stopped));
