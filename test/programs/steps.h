/* Building blocks for tests of order.
 *
 * A step does not commute with another, and a slow one reads, lingers and only then writes. So a
 * value is right only if its steps ran one at a time and in order. */
#ifndef TEST_PROGRAMS_STEPS_H
#define TEST_PROGRAMS_STEPS_H

#include "harness.h"
#include "linger.h"

#include <pthread.h>
#include <time.h>

/* Delays, in rounds of a serial computation. SLOW is some hundreds of microseconds on a CPU. */
enum { SHORT = 0, SLOW = 250000 };

/* A directive inside a macro. */
#define PRAGMA(text) _Pragma(#text)
#define OMP(...) PRAGMA(omp __VA_ARGS__)

#pragma omp begin declare target
static inline unsigned step(unsigned value, unsigned key) {
  return value * 31 + key;
}

static inline void slow_step(unsigned *value, unsigned key, int delay) {
  unsigned before = *(volatile unsigned *)value;
  linger(delay);
  *(volatile unsigned *)value = step(before, key);
}

static inline void slow_add(unsigned *sum, unsigned key, int delay) {
  unsigned before = *(volatile unsigned *)sum;
  linger(delay);
  *(volatile unsigned *)sum = before + key;
}
#pragma omp end declare target

/* The value that the steps 1 to `count` make of zero. */
static inline unsigned after_steps(unsigned count) {
  unsigned value = 0;
  for (unsigned key = 1; key <= count; key++)
    value = step(value, key);
  return value;
}

/* A runtime may treat a construct differently the first time, once it has proved slow, once it has
 * proved short, and when it turns slow again. */
static inline void at_every_pace(void (*body)(int delay)) {
  static const int delays[] = {SLOW, SLOW, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SLOW, SLOW};
  for (size_t round = 0; round < sizeof delays / sizeof *delays; round++) {
    snprintf(case_stage, sizeof case_stage, "(round %zu, delay %d)", round, delays[round]);
    body(delays[round]);
  }
}

#define REPEATED_CASE(name, repeat)                                                                \
  static void name##_body(int delay);                                                              \
  CASE(name) {                                                                                     \
    repeat(name##_body);                                                                           \
  }                                                                                                \
  static void name##_body(__attribute__((unused)) int delay)

/* A case whose body runs several times, with a parameter `delay`. */
#define PACED_CASE(name) REPEATED_CASE(name, at_every_pace)

/* Differs from the default device unless there is only one. */
static inline int other_device(void) {
  return (omp_get_default_device() + 1) % omp_get_num_devices();
}

static inline bool is_present(const void *address) {
  return omp_target_is_present(address, omp_get_default_device());
}

/* A deferred step with depend(inout: *value). It copies both ways unless the value is present.
 * There are two constructs so that one is always slow and the other always short. */
static inline void step_on(int device, unsigned *value, unsigned key, int delay) {
  if (delay == SHORT) {
#pragma omp target device(device) map(value[0 : 1]) nowait depend(inout : value[0])
    *value = step(*value, key);
  } else {
#pragma omp target device(device) map(value[0 : 1]) nowait depend(inout : value[0])
    slow_step(value, key, delay);
  }
}

static inline void device_step(unsigned *value, unsigned key, int delay) {
  step_on(omp_get_default_device(), value, key, delay);
}

static inline void host_step(unsigned *value, unsigned key, int delay) {
#pragma omp task depend(inout : value[0])
  slow_step(value, key, delay);
}

/* An obstacle: later siblings that depend on `address` cannot start until the event is fulfilled.
 * A wait that wrongly covers them never ends. */
static inline omp_event_handle_t hold(void *address) {
  omp_event_handle_t event = (omp_event_handle_t)0;
  (void)address;
#pragma omp task detach(event) depend(inout : ((char *)address)[0])
  {
  }
  return event;
}

static inline void sleep_microseconds(long count) {
  const struct timespec span = {count / 1000000, count % 1000000 * 1000};
  nanosleep(&span, NULL);
}

/* Lets work that was wrongly released show itself. Correct programs do not depend on it. */
static inline void give_time_to_misbehave(int delay) {
  if (delay != SHORT)
    sleep_microseconds(1000);
}

/* A thread unknown to OpenMP that makes the step of a detached task and then fulfils it. */
struct outsider {
  pthread_t thread;
  omp_event_handle_t event;
  unsigned *value;
  unsigned key;
  int delay;
};

static inline void *run_outsider(void *argument) {
  const struct outsider *self = (const struct outsider *)argument;
  slow_step(self->value, self->key, self->delay);
  omp_fulfill_event(self->event);
  return NULL;
}

/* Once the task is complete, the caller joins outsider->thread. */
static inline void detached_step(struct outsider *outsider, unsigned *value, unsigned key,
                                 int delay) {
  omp_event_handle_t event = (omp_event_handle_t)0;
  outsider->value = value;
  outsider->key = key;
  outsider->delay = delay;
#pragma omp task detach(event) depend(inout : value[0])
  {
    outsider->event = event;
    if (pthread_create(&outsider->thread, NULL, run_outsider, outsider) != 0)
      abort();
  }
}

/* Runs `body` on `count` new threads at once, and joins them. */
static inline void on_threads(int count, void *(*body)(void *), void *argument) {
  pthread_t *threads = (pthread_t *)calloc(count, sizeof *threads);
  for (int i = 0; i < count; i++)
    if (!threads || pthread_create(&threads[i], NULL, body, argument) != 0)
      abort();
  for (int i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  free(threads);
}

#endif
