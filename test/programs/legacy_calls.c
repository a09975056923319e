/* The entry points that older compilers call. */
#include "compiler_abi.h"
#include "steps.h"

#define MAPS int32_t, void **, void **, int64_t *, int64_t *
#define NAMES void **, void **
#define SHAPE int32_t, int32_t
#define DEPENDENCES int32_t, void *, int32_t, void *

void __tgt_target_data_begin(int64_t, MAPS);
void __tgt_target_data_update(int64_t, MAPS);
void __tgt_target_data_end(int64_t, MAPS);
void __tgt_target_data_begin_nowait(int64_t, MAPS, DEPENDENCES);
void __tgt_target_data_update_nowait(int64_t, MAPS, DEPENDENCES);
void __tgt_target_data_end_nowait(int64_t, MAPS, DEPENDENCES);
int __tgt_target(int64_t, void *, MAPS);
int __tgt_target_teams(int64_t, void *, MAPS, SHAPE);
int __tgt_target_mapper(void *, int64_t, void *, MAPS, NAMES);
int __tgt_target_teams_mapper(void *, int64_t, void *, MAPS, NAMES, SHAPE);
int __tgt_target_nowait(int64_t, void *, MAPS, DEPENDENCES);
int __tgt_target_teams_nowait(int64_t, void *, MAPS, SHAPE, DEPENDENCES);
int __tgt_target_nowait_mapper(void *, int64_t, void *, MAPS, NAMES, DEPENDENCES);
int __tgt_target_teams_nowait_mapper(void *, int64_t, void *, MAPS, NAMES, SHAPE, DEPENDENCES);
int __tgt_target_kernel_nowait(void *, int64_t, SHAPE, void *, struct kernel_arguments *,
                               DEPENDENCES);
void __kmpc_push_target_tripcount(int64_t, uint64_t);
void __kmpc_push_target_tripcount_mapper(void *, int64_t, uint64_t);

enum { DEFAULT_DEVICE = -1, DEPEND_INOUT = 3 };

static unsigned value;
static struct {
  void *address;
  size_t length;
  uint8_t flags;
} inout_value = {&value, sizeof value, DEPEND_INOUT};

/* Today's kernels take a first parameter that the old calls know nothing of, so it is passed as a
 * literal. The second entry alone serves the data calls. */
static void *addresses[] = {NULL, &value};
static int64_t sizes[] = {sizeof(void *), sizeof value};
static int64_t types[] = {MAP_PARAMETER | MAP_LITERAL, MAP_PARAMETER | MAP_TO | MAP_FROM};
static int64_t to[] = {MAP_TO}, from[] = {MAP_FROM};

#define KERNEL region_in("add_one_on_device"), 2, addresses, addresses, sizes, types
#define DATA(type) 1, addresses + 1, addresses + 1, sizes + 1, type
#define AFTER_VALUE 1, &inout_value, 0, NULL

void add_one_on_device(unsigned *target) {
#pragma omp target map(target[0 : 1])
  *target += !omp_is_initial_device();
}

CASE(blocking_launches) {
  value = 0;
  __kmpc_push_target_tripcount(DEFAULT_DEVICE, 1);
  __kmpc_push_target_tripcount_mapper(NULL, DEFAULT_DEVICE, 1);
  CHECK_EQ(__tgt_target(DEFAULT_DEVICE, KERNEL), 0);
  CHECK_EQ(__tgt_target_teams(DEFAULT_DEVICE, KERNEL, 1, 1), 0);
  CHECK_EQ(__tgt_target_mapper(NULL, DEFAULT_DEVICE, KERNEL, NULL, NULL), 0);
  CHECK_EQ(__tgt_target_teams_mapper(NULL, DEFAULT_DEVICE, KERNEL, NULL, NULL, 1, 1), 0);
  CHECK(value == 4 && !is_present(&value));
  CHECK(__tgt_target(omp_get_initial_device(), KERNEL) != 0);
  CHECK_EQ(value, 4);
}

CASE(blocking_data_calls) {
  value = 1;
  __tgt_target_data_begin(DEFAULT_DEVICE, DATA(to));
  add_one_on_device(&value);
  CHECK_EQ(value, 1);
  __tgt_target_data_update(DEFAULT_DEVICE, DATA(from));
  CHECK_EQ(value, 2);
  add_one_on_device(&value);
  __tgt_target_data_end(DEFAULT_DEVICE, DATA(from));
  CHECK(value == 3 && !is_present(&value));
}

static int launch_after_value(int form) {
  struct kernel_arguments arguments = {.version = 3,
                                       .count = 1,
                                       .bases = addresses + 1,
                                       .begins = addresses + 1,
                                       .sizes = sizes + 1,
                                       .types = types + 1,
                                       .teams = {1}};
  switch (form) {
  case 0:
    return __tgt_target_nowait(DEFAULT_DEVICE, KERNEL, AFTER_VALUE);
  case 1:
    return __tgt_target_teams_nowait(DEFAULT_DEVICE, KERNEL, 1, 1, AFTER_VALUE);
  case 2:
    return __tgt_target_nowait_mapper(NULL, DEFAULT_DEVICE, KERNEL, NULL, NULL, AFTER_VALUE);
  case 3:
    return __tgt_target_teams_nowait_mapper(NULL, DEFAULT_DEVICE, KERNEL, NULL, NULL, 1, 1,
                                            AFTER_VALUE);
  default:
    return __tgt_target_kernel_nowait(NULL, DEFAULT_DEVICE, 1, 0, region_in("add_one_on_device"),
                                      &arguments, AFTER_VALUE);
  }
}

PACED_CASE(launches_wait_for_just_their_list) {
  unsigned expected = value = 0, unrelated = 0;
  omp_event_handle_t obstacle = hold(&unrelated);
  device_step(&unrelated, 1, SHORT);
  for (int form = 0; form < 5; form++) {
    step_on(other_device(), &value, 7, delay);
    CHECK_EQ(launch_after_value(form), 0);
    expected = step(expected, 7) + 1;
  }
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, expected);
}

PACED_CASE(data_calls_wait_for_just_their_list) {
  unsigned unrelated = value = 0;
  omp_event_handle_t obstacle = hold(&unrelated);
  device_step(&unrelated, 1, SHORT);
  step_on(other_device(), &value, 1, delay);
  __tgt_target_data_begin_nowait(DEFAULT_DEVICE, DATA(to), AFTER_VALUE);
  device_step(&value, 2, delay);
  __tgt_target_data_update_nowait(DEFAULT_DEVICE, DATA(from), AFTER_VALUE);
#pragma omp taskwait depend(in : value)
  CHECK_EQ(value, after_steps(2));
  device_step(&value, 3, delay);
  __tgt_target_data_end_nowait(DEFAULT_DEVICE, DATA(from), AFTER_VALUE);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK(value == after_steps(3) && !is_present(&value));
}
