/* Cholesky factorisation of a matrix of `tiles` x `tiles` square tiles, each `b` wide. */
#ifndef BENCH_CHOLESKY_H
#define BENCH_CHOLESKY_H

#include <stdbool.h>

/* Tiles of the lower triangle are stored one after another, row by row. */
static inline long tile_offset(long row, long column, long b) {
  return (row * (row + 1) / 2 + column) * b * b;
}

static inline long cholesky_elements(long tiles, long b) {
  return tile_offset(tiles, 0, b);
}

static inline long cholesky_kernels(long tiles) {
  return tiles * (tiles + 1) * (tiles + 2) / 6;
}

static inline long element_offset(long row, long column, long b) {
  return tile_offset(row / b, column / b, b) + row % b * b + column % b;
}

/* The factor is chosen first: L(i, j) = (i % 3 + 1) * (j % 2 + 1) for j <= i. With such small whole
 * numbers every step is exact. */
static inline void cholesky_fill(double *matrix, long tiles, long b) {
  for (long i = 0; i < tiles * b; i++)
    for (long j = 0, squares = 0; j <= i; j++) {
      squares += (j % 2 + 1) * (j % 2 + 1);
      matrix[element_offset(i, j, b)] = (double)((i % 3 + 1) * (j % 3 + 1) * squares);
    }
}

static inline bool cholesky_is_correct(const double *matrix, long tiles, long b) {
  for (long i = 0; i < tiles * b; i++)
    for (long j = 0; j <= i; j++)
      if (matrix[element_offset(i, j, b)] != (double)((i % 3 + 1) * (j % 2 + 1)))
        return false;
  return true;
}

static inline double dot(const double *x, const double *y, long count) {
  double sum = 0;
  for (long i = 0; i < count; i++)
    sum += x[i] * y[i];
  return sum;
}

/* Solves the first `count` elements of one row against a factored diagonal tile. */
static inline void solve_row(double *row, const double *diagonal, long count, long b) {
  for (long j = 0; j < count; j++)
    row[j] = (row[j] - dot(row, diagonal + j * b, j)) / diagonal[j * b + j];
}

static inline void factor_tile(double *tile, long b) {
  for (long i = 0; i < b; i++) {
    double *row = tile + i * b;
    solve_row(row, tile, i, b);
    row[i] = __builtin_sqrt(row[i] - dot(row, row, i));
  }
}

#endif
