/* What C++ adds: lambdas, `this`, references, constructors and destructors. */
#include "mapping.h"

#include <stdint.h>

enum { N = 8 };

template <typename Function> static void call_on_device(Function function) {
#pragma omp target map(to : function) ORDERED
  function();
  settle();
}

MAPPING_CASE(a_lambda_sees_device_copies_of_its_captures) {
  int items[N] = {0}, *pointer = items, total = 1, by_value = 5;
#pragma omp target data map(items, total)
  {
    call_on_device([&total, pointer, by_value] {
      pointer[2] = by_value;
      total += by_value;
    });
    CHECK(total == 1 && items[2] == 0);
  }
  CHECK(total == 6 && items[2] == 5);
}

MAPPING_CASE(a_lambda_is_mapped_implicitly) {
  int total = 1, result = 0;
  auto add = [&total](int more) { return total += more; };
#pragma omp target map(total, result) ORDERED
  result = add(2);
  settle();
  CHECK(total == 3 && result == 3);
  /* The host's closure still refers to the host's variable. */
  CHECK_EQ(add(4), 7);
}

class Buffer {
public:
  explicit Buffer(int *storage) : items(storage) {
#pragma omp target enter data map(to : this[0 : 1]) ORDERED
#pragma omp target enter data map(to : items[0 : N]) ORDERED
  }
  ~Buffer() {
#pragma omp target exit data map(from : items[0 : N]) ORDERED
#pragma omp target exit data map(release : this[0 : 1]) ORDERED
    settle();
  }
  void append(int value) {
#pragma omp target ORDERED
    items[count++] = value;
  }

private:
  int count = 0;
  int *items;
};

MAPPING_CASE(an_object_maps_itself) {
  int storage[N] = {0};
  const void *address = nullptr;
  {
    Buffer buffer(storage);
    address = &buffer;
    buffer.append(3);
    buffer.append(4);
  }
  CHECK(storage[0] == 3 && storage[1] == 4 && !is_present(storage) && !is_present(address));
}

MAPPING_CASE(references_are_mapped_as_their_referents) {
  int items[N] = {0}, scalar = 1, *pointer = items;
  int &scalar_reference = scalar, *&pointer_reference = pointer;
#pragma omp target map(scalar_reference, pointer_reference[1 : 2]) ORDERED
  pointer_reference[2] = ++scalar_reference;
  settle();
  CHECK(scalar == 2 && items[2] == 2 && pointer == items && !is_present(&items[1]));
}

#pragma omp begin declare target
static int constructed_so_far;

struct Global {
  int rank, on_device;
  __attribute__((noinline)) Global() noexcept
      : rank(++*(volatile int *)&constructed_so_far), on_device(!omp_is_initial_device()) {}
};
Global first_global, second_global;
#pragma omp end declare target

MAPPING_CASE(constructors_of_globals_run_once_and_in_order_on_each_device) {
  for (int device : (int[]){omp_get_default_device(), other_device()}) {
    int seen[3] = {0};
#pragma omp target device(device) map(from : seen) ORDERED
    {
      seen[0] = first_global.rank;
      seen[1] = second_global.rank;
      seen[2] = second_global.on_device;
    }
    settle();
    CHECK(seen[0] == 1 && seen[1] == 2 && seen[2] == 1);
  }
}

#pragma omp begin declare target
static int host_copies_alive, host_copies_misaligned;
#pragma omp end declare target

/* Counts only on the host. A copy is made in the task that wraps a deferred construct. */
struct alignas(64) Counted {
  int value;
  explicit Counted(int initial) : value(initial) {
    count(1);
  }
  Counted(const Counted &other) : value(other.value) {
    count(1);
  }
  ~Counted() {
    count(-1);
  }
  void count(int change) const {
    if (omp_is_initial_device()) {
      volatile uintptr_t address = (uintptr_t)this;
      __atomic_fetch_add(&host_copies_alive, change, __ATOMIC_RELAXED);
      __atomic_fetch_add(&host_copies_misaligned, address % alignof(Counted) != 0,
                         __ATOMIC_RELAXED);
    }
  }
};

static void copy_into_regions(bool offload) {
  int sum = 0;
  {
    Counted object(7);
    for (int i = 0; i < 5; i++) {
#pragma omp target if (offload) firstprivate(object) map(sum) ORDERED
      sum += object.value;
    }
    settle();
  }
  CHECK_EQ(sum, 35);
  CHECK_EQ(host_copies_alive, 0);
}

MAPPING_CASE(firstprivate_objects_are_destroyed_once) {
  copy_into_regions(true);
  copy_into_regions(false);
}

/* It may be all that keeps the mapped data alive. */
CASE(a_firstprivate_object_lives_until_its_task_has_run) {
  int sum = 0;
  omp_event_handle_t obstacle = hold(&sum);
  {
    Counted object(7);
#pragma omp target firstprivate(object) map(sum) nowait depend(inout : sum)
    sum += object.value;
  }
  CHECK_EQ(host_copies_alive, 1);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK(sum == 7 && host_copies_alive == 0);
}

MAPPING_CASE(firstprivate_objects_are_aligned) {
  host_copies_misaligned = 0;
  copy_into_regions(true);
  copy_into_regions(false);
  CHECK_EQ(host_copies_misaligned, 0);
}

/* The runtime may hook the destructor of an explicit task to learn of its end. */
MAPPING_CASE(objects_of_a_parent_task_are_destroyed_once) {
  unsigned value = 0;
  {
    Counted object(1);
#pragma omp taskgroup
#pragma omp task firstprivate(object) shared(value)
    device_step(&value, object.value, delay);
  }
  CHECK(value == 1 && host_copies_alive == 0);
}
