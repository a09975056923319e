/* A copy of a rectangular or strided region. */
#ifndef MAP_BOX_H
#define MAP_BOX_H

#include "sluice/plugin.h"

struct device;

/* One of the nested loops around a run of bytes, outermost first. Its count is not 0. */
struct axis {
  size_t count, to_stride, from_stride;
};

struct box {
  sluice_direction direction;
  char *to;
  const char *from; /* null: fill with `value` */
  unsigned char value;
  struct device *from_device; /* for SLUICE_DEVICE_TO_DEVICE */
  size_t run_bytes;
  unsigned rank;
  const struct axis *axes;
};

enum { MOST_AXES = 32 };

typedef struct box_walk {
  char *to; /* null after the last run */
  const char *from;
  size_t index[MOST_AXES];
} box_walk;

static inline box_walk box_first(const struct box *box) {
  box_walk walk;
  walk.to = box->to;
  walk.from = box->from;
  for (unsigned i = 0; i < box->rank; i++)
    walk.index[i] = 0;
  return walk;
}

static inline void box_advance(const struct box *box, box_walk *walk) {
  for (unsigned i = box->rank; i--;) {
    const struct axis *axis = &box->axes[i];
    ptrdiff_t steps = ++walk->index[i] < axis->count ? 1 : 1 - (ptrdiff_t)axis->count;
    walk->to += steps * (ptrdiff_t)axis->to_stride;
    walk->from += steps * (ptrdiff_t)axis->from_stride;
    if (steps == 1)
      return;
    walk->index[i] = 0;
  }
  walk->to = NULL;
}

#endif
