/* Patterns of work whose traffic to the driver check-traffic judges. Each checks its own results.
 *
 * usage: traffic PATTERN [COUNT] */
#include <err.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 100, BUFFER_WORDS = 1 << 16, MAX_BUFFERS = 32 };

static unsigned grid[MAX_SIDE][MAX_SIDE], expected[MAX_SIDE][MAX_SIDE];
static unsigned inputs[MAX_BUFFERS][BUFFER_WORDS], outputs[MAX_BUFFERS][BUFFER_WORDS];

#pragma omp begin declare target
static unsigned blend(unsigned cell, unsigned left, unsigned right) {
  return cell * 31 + left * 7 + right + 1;
}
#pragma omp end declare target

/* One task, which updates cell (i, j) from two others. */
static void update(int i, int j, int left_i, int left_j, int right_i, int right_j) {
  expected[i][j] = blend(expected[i][j], expected[left_i][left_j], expected[right_i][right_j]);
#pragma omp target nowait map(alloc : grid) depend(inout : grid[i][j])                             \
    depend(in : grid[left_i][left_j], grid[right_i][right_j])
  grid[i][j] = blend(grid[i][j], grid[left_i][left_j], grid[right_i][right_j]);
}

static void chain(int kernels) {
  for (int i = 0; i < kernels; i++)
    update(0, 0, 0, 0, 0, 0);
}

static void wavefront(int kernels) {
  int side = 1;
  while (side * side < kernels && side < MAX_SIDE)
    side++;
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++)
      update(i, j, i ? i - 1 : i, j, i, j ? j - 1 : j);
}

/* The task graph of a tiled Cholesky factorisation. */
static void factorisation(int kernels) {
  int side = 1;
  while (side * (side + 1) * (side + 2) / 6 < kernels && side < MAX_SIDE)
    side++;
  for (int k = 0; k < side; k++) {
    for (int i = k; i < side; i++)
      update(i, k, k, k, k, k);
    for (int i = k + 1; i < side; i++)
      for (int j = k + 1; j <= i; j++)
        update(i, j, i, k, j, k);
  }
}

static void on_the_grid(void (*pattern)(int), int kernels) {
#pragma omp target data map(tofrom : grid)
  {
    pattern(kernels);
#pragma omp taskwait
  }
  if (memcmp(grid, expected, sizeof grid) != 0)
    errx(3, "the grid is wrong");
}

static void pipeline(int buffers) {
  static unsigned round;
  round++;
  for (int b = 0; b < buffers; b++) {
    unsigned *in = inputs[b], *out = outputs[b];
    for (int i = 0; i < BUFFER_WORDS; i++)
      in[i] = i + b + round;
#pragma omp target teams distribute parallel for nowait map(to : in[0 : BUFFER_WORDS])             \
    map(from : out[0 : BUFFER_WORDS])
    for (int i = 0; i < BUFFER_WORDS; i++)
      out[i] = 3 * in[i];
  }
#pragma omp taskwait
  for (int b = 0; b < buffers; b++)
    for (int i = 0; i < BUFFER_WORDS; i++)
      if (outputs[b][i] != 3 * inputs[b][i])
        errx(3, "buffer %d is wrong", b);
}

/* Shows in the model's log. */
static void milestone(void) {
#pragma omp target
  {
  }
}

static void mixture(int scale) {
  on_the_grid(chain, 100 * scale);
  on_the_grid(wavefront, 100 * scale);
  pipeline(2 * scale);
}

/* How deep the pools get depends on timing, so the rounds that fill them are the larger ones. */
static void steady(int rounds) {
  for (int i = 0; i < 4; i++)
    mixture(MAX_BUFFERS / 2);
  milestone();
  for (int i = 0; i < rounds; i++)
    mixture(1);
  milestone();
}

static void doomed(void) {
#pragma omp target nowait map(alloc : grid) depend(inout : grid[0][0]) /* the doomed construct */
  grid[0][0]++;
}

static void failing_chain(int kernels) {
  chain(kernels / 2);
  doomed();
  chain(kernels / 2);
#pragma omp task depend(in : grid[0][0])
  {
    puts("a successor ran");
    fflush(stdout);
  }
}

static void oversized(void) {
#pragma omp target map(tofrom : inputs)
  inputs[0][0]++;
}

/* Two columns go to the device and come back. */
static void columns(void) {
#pragma omp target data map(alloc : grid)
  {
    for (int i = 0; i < MAX_SIDE; i++)
      grid[i][4] = i;
#pragma omp target update to(grid[0 : MAX_SIDE][3 : 2]) nowait depend(out : grid)
#pragma omp taskwait
    memset(grid, 0xff, sizeof grid);
#pragma omp target update from(grid[0 : MAX_SIDE][3 : 2]) nowait depend(out : grid)
#pragma omp taskwait
  }
  for (int i = 0; i < MAX_SIDE; i++)
    if (grid[i][2] != ~0U || grid[i][3] != 0 || grid[i][4] != (unsigned)i || grid[i][5] != ~0U)
      errx(1, "row %d is wrong", i);
}

/* Each kernel needs what the one before it has copied back. */
static void scalars(unsigned kernels) {
  unsigned a = 1, b = 2, c = 3, d = 4, step = 5, last = 0, expected_a = a;
  for (unsigned i = 0; i < kernels; i++) {
    expected_a += 9 + 3 * i + step;
#pragma omp target nowait map(tofrom : a, b, c, d) map(to : step) map(from : last) depend(inout : a)
    last = a += b++ + c++ + d++ + step;
  }
#pragma omp taskwait
  if (a != expected_a || last != a || d != 4 + kernels)
    errx(3, "the scalars are wrong");
}

typedef struct row {
  unsigned *cells;
  int length;
} row;
#pragma omp declare mapper(row r) map(r, r.cells[0 : r.length])

static void rows(void) {
  row all[MAX_SIDE];
  for (int i = 0; i < MAX_SIDE; i++)
    all[i] = (row){grid[i], 1 + i / 2};
#pragma omp target map(tofrom : all[0 : MAX_SIDE])
  for (int i = 0; i < MAX_SIDE; i++)
    all[i].cells[all[i].length - 1] = i;
  for (int i = 0; i < MAX_SIDE; i++)
    if (all[i].cells != grid[i] || grid[i][i / 2] != (unsigned)i)
      errx(3, "row %d is wrong", i);
}

int main(int argc, char **argv) {
  const char *pattern = argc > 1 ? argv[1] : "";
  int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
  if (strcmp(pattern, "chain") == 0)
    on_the_grid(chain, count);
  else if (strcmp(pattern, "wavefront") == 0)
    on_the_grid(wavefront, count);
  else if (strcmp(pattern, "factorisation") == 0)
    on_the_grid(factorisation, count);
  else if (strcmp(pattern, "failing-chain") == 0)
    on_the_grid(failing_chain, count);
  else if (strcmp(pattern, "pipeline") == 0 && count <= MAX_BUFFERS)
    pipeline(count);
  else if (strcmp(pattern, "steady") == 0)
    steady(count);
  else if (strcmp(pattern, "columns") == 0)
    columns();
  else if (strcmp(pattern, "scalars") == 0)
    scalars(count);
  else if (strcmp(pattern, "rows") == 0)
    rows();
  else if (strcmp(pattern, "oversized") == 0)
    oversized();
  else
    errx(2, "expected PATTERN [COUNT]");
  puts("done");
  return 0;
}
