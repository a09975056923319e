/* Work for a wait to cover, in every shape that has to reach the wait by a different route. */
#ifndef TEST_PROGRAMS_PENDING_WORK_H
#define TEST_PROGRAMS_PENDING_WORK_H

#include "steps.h"

enum {
  WITH_HOST_SUCCESSOR = 1,
  WITH_DETACHED_PREDECESSOR = 2,
  ORPHANED = 4, /* Made by an explicit task that ends without waiting for it. */
  SHAPES = 8,
};

struct work {
  unsigned value;
  int shape;
  struct outsider outsider;
};

static inline void create_tasks(struct work *work, int delay) {
  unsigned key = 1;
  if (work->shape & WITH_DETACHED_PREDECESSOR)
    detached_step(&work->outsider, &work->value, key++, delay);
  device_step(&work->value, key++, delay);
  device_step(&work->value, key++, SHORT);
  if (work->shape & WITH_HOST_SUCCESSOR)
    host_step(&work->value, key, SHORT);
}

static inline void start_work(struct work *work, int shape, int delay) {
  work->value = 0;
  work->shape = shape;
  if (shape & ORPHANED) {
#pragma omp task
    create_tasks(work, delay);
  } else {
    create_tasks(work, delay);
  }
}

static inline bool is_done(const struct work *work) {
  return work->value == after_steps(2 + !!(work->shape & WITH_HOST_SUCCESSOR) +
                                    !!(work->shape & WITH_DETACHED_PREDECESSOR));
}

/* Checks that the work is done already, and joins its thread. */
static inline void finish_work(struct work *work) {
  if (CHECK(is_done(work)) && work->shape & WITH_DETACHED_PREDECESSOR)
    pthread_join(work->outsider.thread, NULL);
}

#endif
