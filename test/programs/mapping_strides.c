/* Updates of array sections that are not contiguous. */
#include "mapping.h"

enum { PLANES = 4, ROWS = 6, COLUMNS = 12 };
typedef int block[PLANES][ROWS][COLUMNS];
struct range {
  int first, count, stride;
};

static bool in_range(int index, struct range range) {
  int offset = index - range.first;
  return offset >= 0 && offset % range.stride == 0 && offset / range.stride < range.count;
}

/* Exactly the named cells hold their number, and the others zero. */
static void check_section(block cells, struct range p, struct range r, struct range c) {
  for (int i = 0; i < PLANES; i++)
    for (int j = 0; j < ROWS; j++)
      for (int k = 0; k < COLUMNS; k++) {
        bool named = in_range(i, p) && in_range(j, r) && in_range(k, c);
        CHECK_EQ(cells[i][j][k], named ? 1 + (i * ROWS + j) * COLUMNS + k : 0);
      }
}

static void number_cells(block cells) {
  for (int i = 0; i < PLANES * ROWS * COLUMNS; i++)
    ((int *)cells)[i] = 1 + i;
}

/* Clang takes a section for contiguous unless its bounds are constants, so this is a macro. */
#define UPDATE_CASE(name, p, p_count, p_stride, r, r_count, r_stride, c, c_count, c_stride)        \
  MAPPING_CASE(name) {                                                                             \
    const struct range planes = {p, p_count, p_stride}, rows = {r, r_count, r_stride},             \
                       columns = {c, c_count, c_stride};                                           \
    block cells, copy;                                                                             \
    number_cells(cells);                                                                           \
    OMP(target enter data map(to : cells))                                                         \
    memset(cells, 0, sizeof cells);                                                                \
    OMP(target update from(                                                                        \
        cells [(p):(p_count):(p_stride)] [(r):(r_count):(r_stride)] [(c):(c_count):(c_stride)])    \
            ORDERED)                                                                               \
    settle();                                                                                      \
    check_section(cells, planes, rows, columns);                                                   \
    memset(cells, 0, sizeof cells);                                                                \
    OMP(target update to(cells))                                                                   \
    number_cells(cells);                                                                           \
    OMP(target update to(                                                                          \
        cells [(p):(p_count):(p_stride)] [(r):(r_count):(r_stride)] [(c):(c_count):(c_stride)])    \
            ORDERED)                                                                               \
    settle();                                                                                      \
    read_device(copy, cells, sizeof cells);                                                        \
    check_section(copy, planes, rows, columns);                                                    \
    OMP(target exit data map(delete : cells))                                                      \
  }

UPDATE_CASE(updates_of_a_box, 1, 2, 1, 2, 3, 1, 3, 5, 1)
UPDATE_CASE(updates_of_whole_rows, 1, 3, 1, 1, 2, 1, 0, COLUMNS, 1)
UPDATE_CASE(updates_with_strides_from_zero, 0, 2, 2, 0, 2, 3, 0, 4, 3)
UPDATE_CASE(updates_with_an_offset_and_a_stride_in_the_last_dimension, 1, 2, 1, 2, 3, 1, 2, 3, 4)

/* The compiler then passes a size in bytes where the number of dimensions belongs. */
MAPPING_CASE(updates_whose_last_count_is_a_variable) {
  for (volatile int round = 0; round <= 4; round++) {
    const int count = round;
    block cells;
    number_cells(cells);
#pragma omp target enter data map(to : cells)
    memset(cells, 0, sizeof cells);
#pragma omp target update from(cells[0 : 2 : 2][0 : 1][1 : count : 3]) ORDERED
    settle();
    check_section(cells, (struct range){0, 2, 2}, (struct range){0, 1, 1},
                  (struct range){1, count, 3});
#pragma omp target exit data map(delete : cells)
  }
}

/* Here the number of dimensions is also the size of a row. */
MAPPING_CASE(updates_of_one_short_row) {
  char letters[2][2][4] = {{"abc", "def"}, {"ghi", "jkl"}};
#pragma omp target enter data map(to : letters)
  memset(letters, '-', sizeof letters);
#pragma omp target update from(letters[1 : 1][0 : 1][0 : 2 : 2]) ORDERED
  settle();
  CHECK(!memcmp(letters, "--------g-i-----", sizeof letters));
#pragma omp target exit data map(delete : letters)
}
