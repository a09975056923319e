/* Sets of address ranges that do not overlap. */
#ifndef DEVICE_RANGE_H
#define DEVICE_RANGE_H

#include <bsd/sys/tree.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of whatever is kept by address. Not empty. */
struct range {
  uintptr_t begin, end;
  RB_ENTRY(range) in_tree;
};

/* All zero is empty. */
RB_HEAD(range_tree, range);

void range_insert(struct range_tree *tree, struct range *range);
void range_remove(struct range_tree *tree, struct range *range);
/* The lowest range that ends after `address`: the one that holds it, or else the next. */
struct range *range_from(const struct range_tree *tree, uintptr_t address);
struct range *range_next(struct range *range);
struct range *range_before(const struct range_tree *tree, uintptr_t address);

/* The lowest range that shares a byte with [begin, end). */
static inline struct range *range_overlapping(const struct range_tree *tree, uintptr_t begin,
                                              uintptr_t end) {
  struct range *found = RB_EMPTY(tree) ? NULL : range_from(tree, begin);
  return found && found->begin < end ? found : NULL;
}

static inline bool range_covers(const struct range *range, uintptr_t begin, uintptr_t end) {
  return range->begin <= begin && end <= range->end;
}

#endif
