/* A binary heap: the least key comes first, and among equal keys the least number. */
#ifndef POLICY_RANKING_H
#define POLICY_RANKING_H

#include "support/heap.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct ranked {
  int64_t key;
  uint64_t number;
  void *item;
} ranked;

/* All zero is empty. items[0] is the first. */
typedef VECTOR(ranked) ranking;

void ranking_add(ranking *heap, ranked added);
/* It is not empty. */
ranked ranking_take(ranking *heap);

#endif
