/* A producer that runs far ahead, or for long, uses a bounded amount of memory. Each measurement is
 * made in a new process, in serial code and in a team of two.
 *
 * AHEAD_TASKS sets the number of tasks. Without it, clang 19's programs get a tenth, and so do
 * the driver models. */
#include "../child.h"
#include "../footprint.h"
#include "../steps.h"

static unsigned value;
static long made; /* by the producer so far */

static long task_count(long usual) {
  return number_from_environment("AHEAD_TASKS", __clang_major__ < 22 ? usual / 10 : usual);
}

/* Returns once the producer has stopped, because it is held back or because it has finished. */
static void await_standstill(void) {
  for (long seen = -1, now; (now = __atomic_load_n(&made, __ATOMIC_RELAXED)) != seen || !now;) {
    seen = now;
    sleep_microseconds(100000);
  }
}

static void count_task(void) {
  __atomic_store_n(&made, made + 1, __ATOMIC_RELAXED);
}

static void make_chain(long count) {
  for (long i = 1; i <= count; i++) {
    device_step(&value, (unsigned)i, SHORT);
    count_task();
  }
}

/* A dependence needs no memory behind its address. */
static char *new_address(long number) {
  return (char *)((uintptr_t)1 << 40) + 8 * number;
}

/* Siblings that do not depend on one another, so each must be held back by itself. */
static void make_fan(long count) {
  for (long i = 0; i < count; i++) {
#pragma omp target nowait depend(in : value) depend(out : new_address(i)[0]) map(value)
    __atomic_fetch_add(&value, 1, __ATOMIC_RELAXED);
    count_task();
  }
}

static void check_value(unsigned expected) {
#pragma omp taskwait
#pragma omp target update from(value)
  CHECK_EQ(value, expected);
}

static void measure_growth(void (*produce)(long count), long count, long most_bytes) {
  int threads = (int)number_from_environment("TEAM", 0);
#pragma omp target enter data map(to : value)
  CHECK(regions_run_on_a_device());
  long before = peak_bytes();
  if (threads) {
#pragma omp parallel num_threads(threads)
#pragma omp single
    produce(count);
  } else {
    produce(count);
  }
  CHECK_AT_MOST(peak_bytes() - before, most_bytes);
}

#define BOUNDED(name, tasks, most_bytes)                                                           \
  static void name##_producer(long count);                                                         \
  CHILD(name##_child) {                                                                            \
    alarm(3 * CASE_SECONDS);                                                                       \
    measure_growth(name##_producer, task_count(tasks), most_bytes);                                \
  }                                                                                                \
  CASE(name) {                                                                                     \
    alarm(0);                                                                                      \
    CHECK_CHILD(#name "_child", "TEAM=0");                                                         \
    CHECK_CHILD(#name "_child", "TEAM=2");                                                         \
  }                                                                                                \
  static void name##_producer(long count)

/* A task that is kept takes about a kibibyte, so a tenth of them would pass the bound too. */
#define AHEAD(name) BOUNDED(name, 1000000, 64L * MIB)

static void start_slow_kernel(void) {
#pragma omp target nowait depend(inout : value)
  linger(400 * SLOW);
}

AHEAD(ahead_of_a_slow_device) {
  start_slow_kernel();
  make_chain(count);
  check_value(after_steps(count));
}

AHEAD(ahead_of_a_slow_device_beside_a_task_that_is_held) {
  unsigned other = 0;
  omp_event_handle_t obstacle = hold(&other);
  device_step(&other, 1, SHORT);
  start_slow_kernel();
  make_chain(count);
  omp_fulfill_event(obstacle);
  check_value(after_steps(count));
  CHECK_EQ(other, 1);
}

/* Once the kernel has ended the tasks are libomp's alone, so the first one ends the production. */
AHEAD(host_tasks_ahead_of_a_slow_device) {
  long ran = 0;
  start_slow_kernel();
  while (made < count && !__atomic_load_n(&ran, __ATOMIC_RELAXED)) {
#pragma omp task depend(in : value) shared(ran)
    __atomic_fetch_add(&ran, 1, __ATOMIC_RELAXED);
    count_task();
  }
#pragma omp taskwait
  CHECK_EQ(ran, made);
}

/* If the producer has to run the task itself, it stands still at once. */
static void start_long_host_task(void) {
  count_task();
#pragma omp task depend(inout : value)
  await_standstill();
}

AHEAD(chain_ahead_of_a_running_host_task) {
  start_long_host_task();
  make_chain(count);
  check_value(after_steps(count));
}

AHEAD(fan_ahead_of_a_running_host_task) {
  start_long_host_task();
  make_fan(count);
  check_value(count);
}

static void *fulfil_at_standstill(void *event) {
  await_standstill();
  omp_fulfill_event((omp_event_handle_t)(uintptr_t)event);
  return NULL;
}

static void behind_another_thread(void (*make)(long), long count, unsigned expected) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, fulfil_at_standstill, (void *)(uintptr_t)hold(&value)))
    abort();
  make(count);
  check_value(expected);
  pthread_join(thread, NULL);
}

AHEAD(chain_ahead_of_an_event_of_another_thread) {
  behind_another_thread(make_chain, count, after_steps(count));
}

AHEAD(fan_ahead_of_an_event_of_another_thread) {
  behind_another_thread(make_fan, count, count);
}

/* Past the bound, also on a model. */
static long count_of_kept(void) {
  return number_from_environment("AHEAD_TASKS", 30000);
}

/* These tasks have to be kept, so the point is that the producer gets to the end. */
BOUNDED(the_producer_may_fulfil_its_event_only_later, 30000, (count_of_kept() * 2L * KIB)) {
  omp_event_handle_t obstacle = hold(&value);
  count = count_of_kept();
  make_chain(count);
  omp_fulfill_event(obstacle);
  check_value(after_steps(count));
}

static void make_with_new_addresses(long count, long tasks_per_host_task) {
  unsigned on_host = 0;
  for (long i = 1; i <= count; i++) {
    if (i % tasks_per_host_task) {
#pragma omp target nowait depend(in : new_address(i - 1)[0]) depend(out : new_address(i)[0])       \
    map(value)
      value = step(value, (unsigned)i);
    } else {
#pragma omp task depend(in : new_address(i - 1)[0]) depend(out : new_address(i)[0]) shared(on_host)
      on_host++;
    }
  }
  unsigned expected = 0;
  for (long i = 1; i <= count; i++)
    expected = i % tasks_per_host_task ? step(expected, (unsigned)i) : expected;
  check_value(expected);
  CHECK_EQ(on_host, count / tasks_per_host_task);
}

/* One byte for each task would show. */
BOUNDED(flat_with_ever_new_addresses, 10000000, 8L * MIB) {
  start_slow_kernel();
  make_with_new_addresses(count, count + 1);
}

/* libomp keeps some hundred bytes for each address of a host task, so there are few of those. The
 * HSA model's queues and threads take some 8 MiB, however many tasks there are. */
BOUNDED(flat_with_ever_new_addresses_and_host_tasks, 10000000, (device_is_gpu() ? 16L : 8L) * MIB) {
  make_with_new_addresses(count, 10000);
}

/* Every other task is a host task, and those use the same addresses again and again. */
BOUNDED(flat_with_host_and_target_tasks_in_turn, 400000, 16L * MIB) {
  enum { RING = 512 };
  static unsigned ring[RING];
  for (long i = 0; i < count / 2; i++) {
#pragma omp target nowait depend(inout : ring[i % RING]) depend(out : new_address(i)[0]) map(value)
    __atomic_fetch_add(&value, 1, __ATOMIC_RELAXED);
#pragma omp task depend(inout : ring[i % RING])
    ring[i % RING]++;
  }
  check_value(count / 2);
  CHECK_EQ(ring[RING - 1], count / 2 / RING);
}

/* The first host task is still running when the table of its siblings' addresses is full. */
CASE(order_is_kept_among_more_host_addresses_than_are_remembered) {
  enum { SLOTS = 10000 };
  static unsigned slots[SLOTS];
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    for (int i = 0; i < SLOTS; i++) {
      host_step(&slots[i], 1, i ? SHORT : 200 * SLOW);
      if (i % 100 == 99)
        device_step(&slots[i], 2, SLOW);
    }
    device_step(&slots[0], 2, SHORT);
  }
  for (int i = 0; i < SLOTS; i++)
    CHECK_EQ(slots[i], after_steps(i == 0 || i % 100 == 99 ? 2 : 1));
}
