/* Bad input gets one message that names the cause, and then follows OMP_TARGET_OFFLOAD. Each child
 * succeeds only if its region ran on the host. */
#include "child.h"
#include "compiler_abi.h"
#include "library.h"
#include "steps.h"

enum fate { FALLS_BACK, FATAL };

static bool is_one_message(const char *text) {
  return strncmp(text, "sluice: ", 8) == 0 && strchr(text, '\n') == text + strlen(text) - 1;
}

/* A child writes to stdout what else its message must name, one thing to a line. */
static void expect_in_message(const char *text) {
  puts(text);
  fflush(stdout);
}

static void expect_line_in_message(int line) {
  printf("%s:%d\n", __FILE_NAME__, line);
  fflush(stdout);
}

static bool names_all(const char *message, const char *expected) {
  char copy[sizeof((struct outcome *)NULL)->out], *rest = copy;
  strcpy(copy, expected);
  for (const char *word; (word = strsep(&rest, "\n"));)
    if (!strcasestr(message, word))
      return false;
  return true;
}

static void check_policies(const char *child, enum fate by_default) {
  static const char *const policies[] = {"OMP_TARGET_OFFLOAD=mandatory",
                                         "OMP_TARGET_OFFLOAD=default"};
  struct outcome outcome;
  for (int i = 0; i < 2; i++) {
    snprintf(case_stage, sizeof case_stage, "(%s, %s)", child, policies[i]);
    RUN_CHILD(&outcome, child, policies[i]);
    bool fatal = i == 0 || by_default == FATAL;
    if (!CHECK(fatal ? outcome.status > 0 : outcome.status == 0) ||
        !CHECK(is_one_message(outcome.err)) || !CHECK(names_all(outcome.err, outcome.out)))
      show_outcome(&outcome);
  }
  snprintf(case_stage, sizeof case_stage, "(%s, disabled)", child);
  CHECK_CHILD(child, "OMP_TARGET_OFFLOAD=disabled");
}

/* A failed check in a child adds lines to its stdout that no message holds, so it cannot pass for
 * the fatal error that was expected. */
#define BAD_INPUT(name, by_default)                                                                \
  CASE(name) {                                                                                     \
    check_policies(#name "_child", by_default);                                                    \
  }                                                                                                \
  CHILD(name##_child)

void some_kernel(void) {
#pragma omp target
  {
  }
}

static void check_launch_is_refused(void *region, uint32_t version) {
  struct kernel_arguments arguments = {.version = version, .teams = {1}};
  CHECK(__tgt_target_kernel(NULL, -1, 1, 0, region, &arguments) != 0);
}

BAD_INPUT(unknown_kernel_abi_version, FALLS_BACK) {
  expect_in_message("version\n77");
  check_launch_is_refused(region_in("some_kernel"), 77);
}

BAD_INPUT(bitcode_image, FALLS_BACK) {
  static const unsigned char bitcode[64] = {'B', 'C', 0xc0, 0xde};
  static char region;
  static struct offload_entry entry = KERNEL_ENTRY(&region, "__omp_offloading_1_2_jit_l3");
  static struct device_image image = {bitcode, bitcode + sizeof bitcode, &entry, &entry + 1};
  static struct binary_descriptor descriptor = {1, &image, &entry, &entry + 1};
  expect_in_message("bitcode");
  __tgt_register_lib(&descriptor);
  check_launch_is_refused(&region, 3);
  __tgt_unregister_lib(&descriptor);
}

BAD_INPUT(region_that_was_never_registered, FALLS_BACK) {
  static char region;
  check_launch_is_refused(&region, 3);
}

static struct library open_missing_kernel(void) {
  expect_in_message("double_value");
  return open_library("$ORIGIN/libmissing_kernel.so", "double_value");
}

/* The host's copy of the region must not run before its predecessors are complete. */
BAD_INPUT(missing_kernel, FALLS_BACK) {
  struct library library = open_missing_kernel();
  unsigned value = 0;
  omp_event_handle_t obstacle = hold(&value);
  host_step(&value, 1, SLOW);
  if (omp_get_num_devices() > 1)
    step_on(other_device(), &value, 0, SLOW);
  else
    host_step(&value, 0, SLOW);
  library.function(&value);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, 2 * step(1, 0));
}

/* The host's copy of the region would work on stale data. */
BAD_INPUT(missing_kernel_while_the_device_holds_data, FATAL) {
  struct library library = open_missing_kernel();
  unsigned value = 0;
#pragma omp target data map(value)
  {
    device_step(&value, 1, SLOW);
    library.function(&value);
#pragma omp taskwait
  }
  CHECK_EQ(value, 2);
}

BAD_INPUT(bad_device_number, FALLS_BACK) {
  int on_host = 0;
  expect_in_message("device\n99");
  expect_line_in_message(__LINE__ + 1);
#pragma omp target device(99) map(on_host)
  on_host = omp_is_initial_device();
  CHECK(on_host);
}

BAD_INPUT(bad_device_number_of_a_deferred_region, FALLS_BACK) {
  unsigned value = 0;
  expect_in_message("device\n99");
  device_step(&value, 1, SLOW);
  step_on(99, &value, 2, SLOW);
  device_step(&value, 3, SHORT);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(3));
}

BAD_INPUT(bad_device_number_of_a_data_construct, FALLS_BACK) {
  int value = 0;
  expect_in_message("device\n99");
#pragma omp target enter data device(99) map(to : value)
}

BAD_INPUT(mapping_that_extends_another, FATAL) {
  int samples[16] = {0};
  expect_in_message("samples[4:8]");
#pragma omp target enter data map(to : samples[0 : 8])
  expect_line_in_message(__LINE__ + 1);
#pragma omp target map(samples[4 : 8])
  samples[11] = 1;
  CHECK_EQ(samples[11], 1);
}

BAD_INPUT(deferred_mapping_that_extends_another, FATAL) {
  unsigned samples[16] = {0};
  expect_in_message("samples[0:8]");
#pragma omp target enter data map(to : samples[4 : 8]) nowait depend(out : samples[4])
  device_step(&samples[4], 1, SLOW);
  expect_line_in_message(__LINE__ + 1);
#pragma omp target enter data map(to : samples[0 : 8]) nowait depend(inout : samples[4])
  device_step(&samples[4], 2, SHORT);
#pragma omp taskwait
  CHECK_EQ(samples[4], after_steps(2));
}

BAD_INPUT(present_but_absent, FATAL) {
  int pressure = 0;
  expect_in_message("present\npressure");
  expect_line_in_message(__LINE__ + 1);
#pragma omp target map(present, tofrom : pressure)
  pressure = 1;
  CHECK_EQ(pressure, 1);
}

BAD_INPUT(present_but_absent_in_a_deferred_update, FATAL) {
  unsigned pressure = 0;
  expect_in_message("present\npressure");
  device_step(&pressure, 1, SLOW);
  expect_line_in_message(__LINE__ + 1);
#pragma omp target update from(present : pressure) nowait depend(inout : pressure)
#pragma omp taskwait
  CHECK_EQ(pressure, 1);
}

BAD_INPUT(device_out_of_memory, FATAL) {
  /* More than the address space, so that overcommitting cannot grant it. */
  static char start;
  char *ocean = &start;
  expect_in_message("memory\nocean");
  expect_line_in_message(__LINE__ + 1);
#pragma omp target map(alloc : ocean[0 : 1L << 50]) nowait
  ocean[0] = 1;
#pragma omp taskwait
  CHECK_EQ(start, 1);
}

CHILD(map_launch_and_copy) {
  char bytes[1237] = {0};
#pragma omp target map(bytes) nowait
  bytes[0] = 1;
#pragma omp taskwait
  CHECK_EQ(bytes[0], 1);
}

static int count_lines_with(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text = strchrnul(text, '\n'))
    count++;
  return count;
}

static void check_info(const char *setting, const char *word, int lines) {
  struct outcome outcome;
  RUN_CHILD(&outcome, "map_launch_and_copy", setting);
  if (!CHECK_EQ(outcome.status, 0) || !CHECK_EQ(count_lines_with(outcome.err, word), lines))
    show_outcome(&outcome);
}

CASE(info_is_off_by_default) {
  CHECK_CHILD("map_launch_and_copy", "LIBOMPTARGET_INFO=0");
}

CASE(info_shows_launches) {
  check_info("LIBOMPTARGET_INFO=0x10", "map_launch_and_copy", 1);
  check_info("LIBOMPTARGET_INFO=16", "1237", 0);
}

CASE(info_shows_both_copies) {
  check_info("LIBOMPTARGET_INFO=0x20", "1237", 2);
}

CASE(info_shows_an_entry_come_and_go) {
  check_info("LIBOMPTARGET_INFO=8", "1237", 2);
}

CASE(bad_setting_is_named) {
  struct outcome outcome;
  RUN_CHILD(&outcome, "map_launch_and_copy", "LIBOMPTARGET_INFO=plenty");
  if (!CHECK(outcome.status >= 0 && is_one_message(outcome.err)) ||
      !CHECK(names_all(outcome.err, "LIBOMPTARGET_INFO\nplenty")))
    show_outcome(&outcome);
}
