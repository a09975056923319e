/* After a target region that uses a declared mapper ends, nothing it mapped may remain
 * present: not a structure, its buffer, or an array whose mapper names only some
 * members. */
#include <omp.h>
#include <stdio.h>

enum { N = 32, CELLS = 6 };
struct series {
  int count;
  int *values;
};
struct cell {
  int in, unused, out;
};
#pragma omp declare mapper(struct series s) map(s.count, s.values, s.values[0 : s.count])
#pragma omp declare mapper(struct cell c) map(to : c.in) map(from : c.out)

int main(void) {
  int dev = omp_get_default_device(), wrong = 0, buffer[N] = {0};
  struct series s = {N, buffer};
#pragma omp target map(tofrom : s)
  for (int i = 0; i < s.count; i++)
    s.values[i] = omp_is_initial_device() ? -1 : i * i;
  wrong += s.values != buffer;
  for (int i = 0; i < N; i++)
    wrong += buffer[i] != i * i;
  int series_left = !!omp_target_is_present(&s.count, dev) + !!omp_target_is_present(buffer, dev);

  struct cell cells[CELLS];
  for (int i = 0; i < CELLS; i++)
    cells[i] = (struct cell){i + 1, 0, 0};
#pragma omp target map(tofrom : cells)
  for (int i = 0; i < CELLS; i++)
    cells[i].out = omp_is_initial_device() ? -1 : 5 * cells[i].in;
  int cells_left = 0;
  for (int i = 0; i < CELLS; i++) {
    wrong += cells[i].out != 5 * (i + 1);
    cells_left += !!omp_target_is_present(&cells[i].in, dev);
  }
  printf("wrong values %d, still mapped: series parts %d, cells %d\n", wrong, series_left,
         cells_left);
  return wrong || series_left || cells_left;
}
