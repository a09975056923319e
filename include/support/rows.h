#ifndef SUPPORT_ROWS_H
#define SUPPORT_ROWS_H

#include <string.h>

static inline void copy_rows_of(size_t row_bytes, char *to, size_t to_pitch, const char *from,
                                size_t from_pitch, size_t rows) {
  for (size_t row = 0; row < rows; row++)
    memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
}

/* A column of numbers is the usual case, and a call per element would dominate it. */
static inline void copy_rows(size_t row_bytes, void *to, size_t to_pitch, const void *from,
                             size_t from_pitch, size_t rows) {
  if (row_bytes == 4)
    copy_rows_of(4, to, to_pitch, from, from_pitch, rows);
  else if (row_bytes == 8)
    copy_rows_of(8, to, to_pitch, from, from_pitch, rows);
  else
    copy_rows_of(row_bytes, to, to_pitch, from, from_pitch, rows);
}

#endif
