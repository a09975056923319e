/* The front has a destructor of its own for host tasks beside target tasks, and makes a team of
 * one's reduction copies. The program's objects must still be made and destroyed once each. */
#include "contexts.h"

#include <atomic>

struct counted {
  std::atomic<int> *alive;
  unsigned value = 0;

  explicit counted(std::atomic<int> *count) : alive(count) {
    ++*alive;
  }
  counted(const counted &other) : alive(other.alive), value(other.value) {
    ++*alive;
  }
  counted &operator=(const counted &) = delete;
  ~counted() {
    --*alive;
  }
};

#pragma omp declare reduction(add:counted : omp_out.value += omp_in.value)                         \
    initializer(omp_priv(omp_orig.alive))

CONTEXT_CASE(private_objects_of_tasks_behind_a_kernel) {
  std::atomic<int> alive{0};
  std::atomic<unsigned> total{0};
  unsigned value = 0;
  counted object(&alive);
  object.value = 10;
#pragma omp taskgroup
  {
    device_step(&value, 1, delay);
#pragma omp task firstprivate(object) shared(total, value) depend(in : value)
    total += object.value + value;
#pragma omp taskloop firstprivate(object) shared(total) num_tasks(4) nogroup
    for (size_t i = 0; i < 4; i++)
      total += object.value;
  }
  CHECK_EQ(total, 51);
  CHECK_EQ(alive, 1);
}

CONTEXT_CASE(reduction_copies_are_made_from_the_original_and_destroyed) {
  std::atomic<int> alive{0};
  counted sum(&alive);
  sum.value = 100;
#pragma omp taskgroup task_reduction(add : sum)
  for (int i = 0; i < 3; i++) {
#pragma omp task in_reduction(add : sum)
    sum.value++;
  }
  CHECK_EQ(sum.value, 103);
  CHECK_EQ(alive, 1);
}
