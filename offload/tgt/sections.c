/* The size of a strided section should be the length of its list. But if the innermost count is not
 * a constant, clang passes that count times the element size, so the list's end must be found. */
#include "tgt/sections.h"

#include "map/box.h"

static bool could_be_element(const tgt_dimension *dimension) {
  return dimension->offset == 0 && dimension->count == 1;
}

/* In an array with rows of a few bytes, [0:1] in a middle dimension looks like the end too. */
static bool goes_on(const tgt_dimension *list, int64_t size, uint64_t row_bytes) {
  enum { LONGEST_CONFUSED = 7 };
  return size <= LONGEST_CONFUSED && could_be_element(&list[size - 1]) && list[size - 1].stride &&
         list[size - 1].stride < row_bytes;
}

int64_t section_list_length(const tgt_dimension *list, int64_t size) {
  for (int64_t last = 1; last <= MOST_AXES; last++) {
    if (!could_be_element(&list[last]))
      continue;
    if (last + 1 == size)
      break;
    uint64_t bytes = list[last].stride;
    if (list[last - 1].count * bytes == (uint64_t)size &&
        !(size > last + 1 && goes_on(list, size, bytes)))
      return last + 1;
  }
  return size;
}
