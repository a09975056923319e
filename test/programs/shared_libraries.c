/* Offloading libraries that come and go. */
#include "library.h"
#include "steps.h"

static struct library open_first(void) {
  return open_library("$ORIGIN/libfirst.so", "count_call");
}

static struct library open_second(void) {
  return open_library("$ORIGIN/libsecond.so", "append_key");
}

PACED_CASE(one_chain_runs_through_the_program_and_two_libraries) {
  unsigned value = 0;
#pragma omp target enter data map(to : value)
  /* The libraries are loaded while a kernel runs, and share the program's mappings. */
  device_step(&value, 5, delay);
  struct library first = open_first(), second = open_second();
  first.function(&value);
  second.function(&value);
  first.function(&value);
#pragma omp taskwait
  CHECK(!dlclose(first.handle) && !dlclose(second.handle));
  device_step(&value, 1, SHORT);
#pragma omp target exit data map(from : value) depend(inout : value)
  CHECK_EQ(value, step(5172, 1));
}

CASE(a_reloaded_library_has_fresh_globals) {
  struct library second = open_second();
  for (int round = 0; round < 5; round++) {
    unsigned value = 0;
    struct library first = open_first();
    const void *global = dlsym(first.handle, "first_calls");
    first.function(&value);
    second.function(&value);
#pragma omp taskwait
    CHECK(value == 17 && is_present(global));
    CHECK(!dlclose(first.handle));
    CHECK(!is_present(global));
  }
  CHECK(!dlclose(second.handle));
}

CASE(a_library_closed_in_a_region_beside_a_running_kernel_leaves_no_global) {
  unsigned busy = 0, value = 0;
#pragma omp parallel num_threads(1)
  {
    struct library first = open_first();
    const void *global = dlsym(first.handle, "first_calls");
    first.function(&value);
#pragma omp taskwait
    device_step(&busy, 1, 20 * SLOW);
    CHECK(!dlclose(first.handle));
    CHECK(!is_present(global));
  }
}

/* The loader gives each the address that the other has just left. */
CASE(libraries_take_turns_at_one_address) {
  for (int round = 0; round < 6; round++) {
    unsigned value = 0;
    struct library library = round % 2 ? open_second() : open_first();
    device_step(&value, 4, SLOW);
    library.function(&value);
#pragma omp taskwait
    CHECK_EQ(value, round % 2 ? 47 : 41);
    CHECK(!dlclose(library.handle));
  }
}

PACED_CASE(unloading_waits_for_the_tasks_of_the_library) {
  unsigned value = 0;
  struct library first = open_first();
  device_step(&value, 4, 10 * delay);
  first.function(&value);
  first.function(&value);
  CHECK(!dlclose(first.handle));
#pragma omp taskwait
  CHECK_EQ(value, 412);
}

CASE(unloading_does_not_wait_for_other_tasks) {
  unsigned held = 0, value = 0;
  omp_event_handle_t obstacle = hold(&held);
  device_step(&held, 1, SHORT);
  struct library first = open_first();
  first.function(&value);
#pragma omp taskwait depend(in : value)
  CHECK(!dlclose(first.handle));
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK(held == 1 && value == 1);
}

CASE(one_thread_offloads_while_another_loads_and_unloads) {
  int loading = 1;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    for (int round = 0; round < 10; round++) {
      unsigned value = 0;
      struct library first = open_first();
      first.function(&value);
#pragma omp taskwait
      CHECK(value == 1 && !dlclose(first.handle));
    }
    __atomic_store_n(&loading, 0, __ATOMIC_RELAXED);
  } else {
    do {
      unsigned value = 0;
      device_step(&value, 1, SHORT);
      device_step(&value, 2, SHORT);
#pragma omp taskwait
      CHECK_EQ(value, after_steps(2));
    } while (__atomic_load_n(&loading, __ATOMIC_RELAXED));
  }
}
