#include "device/range.h"

static int compare(const struct range *a, const struct range *b) {
  return (a->begin > b->begin) - (a->begin < b->begin);
}

/* NOLINTNEXTLINE: the library's code */
RB_GENERATE_INTERNAL(range_tree, range, in_tree, compare, __attribute__((unused)) static)

void range_insert(struct range_tree *tree, struct range *range) {
  RB_INSERT(range_tree, tree, range);
}

void range_remove(struct range_tree *tree, struct range *range) {
  RB_REMOVE(range_tree, tree, range);
}

struct range *range_from(const struct range_tree *tree, uintptr_t address) {
  struct range *found = NULL;
  for (struct range *at = RB_ROOT(tree); at;) {
    if (at->end <= address) {
      at = RB_RIGHT(at, in_tree);
      continue;
    }
    found = at;
    at = at->begin <= address ? NULL : RB_LEFT(at, in_tree);
  }
  return found;
}

struct range *range_next(struct range *range) {
  return RB_NEXT(range_tree, NULL, range);
}

/* The highest range that ends at or before `address`. */
struct range *range_before(const struct range_tree *tree, uintptr_t address) {
  struct range *after = range_from(tree, address);
  return after ? RB_PREV(range_tree, NULL, after) : RB_MAX(range_tree, (struct range_tree *)tree);
}
