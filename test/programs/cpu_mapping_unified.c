/* Unified shared memory, which a GPU offers only on some systems. */
#pragma omp requires unified_shared_memory

#include "mapping.h"

#include <stdint.h>

#pragma omp begin declare target
int global_count;
#pragma omp end declare target

MAPPING_CASE(kernels_work_on_host_memory) {
  int value = 1, hidden = 2, *pointers[1] = {&hidden};
  uintptr_t address = 0;
#pragma omp target map(to : value) map(from : address) ORDERED
  {
    address = (uintptr_t)&value;
    value += (*pointers[0])++;
  }
  settle();
  CHECK(address == (uintptr_t)&value && value == 3 && hidden == 3);
}

MAPPING_CASE(data_constructs_copy_nothing) {
  int value = 1, *pointer = &value;
#pragma omp target enter data map(to : value) ORDERED
  settle();
  value = 2;
#pragma omp target map(alloc : value) ORDERED
  value++;
#pragma omp target update to(value) ORDERED
#pragma omp target exit data map(delete : value) ORDERED
  settle();
  CHECK_EQ(value, 3);
#pragma omp target data use_device_ptr(pointer)
  CHECK(pointer == &value);
}

MAPPING_CASE(close_makes_a_real_copy) {
  int value = 1;
#pragma omp target enter data map(close, to : value) ORDERED
#pragma omp target map(value) ORDERED
  value++;
  settle();
  CHECK_EQ(value, 1);
#pragma omp target exit data map(from : value) ORDERED
  settle();
  CHECK_EQ(value, 2);
}

MAPPING_CASE(globals_are_shared) {
  global_count = 10;
#pragma omp target ORDERED
  global_count++;
#pragma omp target device(other_device()) ORDERED
  global_count *= 2;
  settle();
  CHECK_EQ(global_count, 22);
}

/* A structure with an attached pointer comes back through a staging buffer. */
PACED_CASE(a_kernel_reads_what_an_earlier_staged_copy_back_wrote) {
  unsigned items[4] = {0}, seen = 0, *result = &seen;
  struct {
    unsigned value, *items;
  } holder = {0, items}, *pointer = &holder;
#pragma omp target map(close, tofrom : holder, holder.items[0 : 4]) nowait depend(out : holder)
  slow_step(&holder.value, 1, delay);
#pragma omp target nowait depend(in : holder)
  *result = pointer->value;
#pragma omp taskwait
  CHECK_EQ(seen, 1);
}

PACED_CASE(a_kernel_reads_what_an_earlier_copy_back_wrote) {
  unsigned value = 0, *pointer = &value;
#pragma omp target map(close, tofrom : value) nowait depend(inout : value)
  slow_step(&value, 1, delay);
#pragma omp target nowait depend(inout : value)
  slow_step(pointer, 2, delay);
#pragma omp target map(close, tofrom : value) nowait depend(inout : value)
  value = step(value, 3);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(3));
}
