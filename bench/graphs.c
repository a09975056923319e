/* graphs [SHAPE [WIDTH [DEPTH [TASK_NS [WORKERS]]]]]: DEPTH levels of up to WIDTH kernels, each of
 * which computes for TASK_NS. No schedule on WORKERS workers can take fewer than a certain number
 * of task lengths, or rounds. The result is the time per round: the task length, if nothing is
 * lost.
 */
#include "device.h"
#include "problems/sequence.h"

#include <string.h>

enum { INPUTS = 3 };

typedef enum { STENCIL, FFT, TREE, RANDOM, SHAPES } shape;
static const char *const shape_names[SHAPES] = {"stencil", "fft", "tree", "random"};

typedef struct {
  long self, inputs[INPUTS]; /* cells; an input may repeat */
} task;

typedef struct {
  _Alignas(64) unsigned value;
  unsigned waste; /* keeps the delay from being optimised away */
} cell;

static shape shape_named(const char *name) {
  for (shape known = 0; known < SHAPES; known++)
    if (strcmp(name, shape_names[known]) == 0)
      return known;
  errx(2, "'%s' is not a shape: use stencil, fft, tree or random", name);
}

/* Replaces `columns`, which all hold `column`, with those that the task reads in the level before.
 * Returns false where the shape has no task. */
static bool connect(shape form, long width, long level, long column, long columns[INPUTS]) {
  long stages = 1;
  while (1L << stages < width)
    stages++;
  if (form == STENCIL) {
    columns[1] = (column + width - 1) % width;
    columns[2] = (column + 1) % width;
  } else if (form == FFT) {
    long partner = column ^ 1L << level % stages;
    columns[1] = partner < width ? partner : column;
  } else if (form == RANDOM) {
    for (int i = 0; i < INPUTS; i++)
      columns[i] = (advance_by((level * width + column) * INPUTS + i, 3) >> 12) % width;
  } else { /* A binary reduction, then a broadcast, and so on. */
    long phase = level % (2 * stages);
    bool reduces = phase > 0 && phase <= stages;
    long stride = 1L << (phase <= stages ? phase : 2 * stages - phase);
    if (reduces && column + stride / 2 < width)
      columns[1] = column + stride / 2;
    for (int i = 0; i < INPUTS && !reduces; i++)
      columns[i] = column - column % (2 * stride);
    return column % stride == 0;
  }
  return true;
}

/* Row 0 of the cells is the input, and level L writes row L + 1. */
static long generate(task *tasks, shape form, long width, long depth) {
  long count = 0;
  for (long level = 0; level < depth; level++)
    for (long column = 0; column < width; column++) {
      long columns[INPUTS] = {column, column, column}, row = level * width;
      if (connect(form, width, level, column, columns))
        tasks[count++] =
            (task){row + width + column, {row + columns[0], row + columns[1], row + columns[2]}};
    }
  return count;
}

static unsigned combine(const cell *cells, long a, long b, long c, unsigned pass) {
  return advance(cells[a].value + 3 * cells[b].value + 5 * cells[c].value, pass);
}

static unsigned delay(unsigned value, long steps) {
  for (long step = 0; step < steps; step++)
    value = advance(value ^ value >> 7, 0);
  return value;
}

static double run(cell *cells, const task *tasks, long count, long steps, unsigned pass) {
  double start = seconds();
  for (long i = 0; i < count; i++) {
    long self = tasks[i].self, a = tasks[i].inputs[0], b = tasks[i].inputs[1];
    long c = tasks[i].inputs[2];
#pragma omp target nowait depend(in : cells[a], cells[b], cells[c]) depend(out : cells[self])
    {
      unsigned value = combine(cells, a, b, c, pass);
      cells[self] = (cell){value, delay(value, steps)};
    }
  }
#pragma omp taskwait
  return seconds() - start;
}

/* From the difference between a long and an empty task, each at its fastest. */
static double seconds_per_step(cell *cells, const task *first) {
  enum { STEPS = 500000, TRIES = 8 };
  double fastest[2] = {1e9, 1e9};
  for (int i = 0; i < 2 * TRIES; i++) {
    double elapsed = run(cells, first, 1, i % 2 * STEPS, 0);
    if (elapsed < fastest[i % 2])
      fastest[i % 2] = elapsed;
  }
  if (fastest[1] <= fastest[0])
    errx(1, "the machine is too busy to measure a task's length");
  return (fastest[1] - fastest[0]) / STEPS;
}

static bool is_correct(const cell *cells, const task *tasks, long count, unsigned pass) {
  for (const task *t = tasks; t < tasks + count; t++)
    if (cells[t->self].value != combine(cells, t->inputs[0], t->inputs[1], t->inputs[2], pass))
      return false;
  return true;
}

int main(int argc, char **argv) {
  const double enough_seconds = 0.02;
  shape form = argc > 1 ? shape_named(argv[1]) : STENCIL;
  long width = size_argument(argc, argv, 2, 8), depth = size_argument(argc, argv, 3, 200);
  long task_ns = size_argument(argc, argv, 4, 10000), workers = size_argument(argc, argv, 5, width);
  if (depth > (1L << 26) / width)
    errx(2, "a graph can have at most 2^26 tasks");
  long cell_count = (depth + 1) * width;
  task *tasks = allocate_zeroed(cell_count, sizeof *tasks);
  cell *cells = aligned_alloc(sizeof *cells, cell_count * sizeof *cells);
  if (!cells)
    err(1, "cannot allocate %ld cells", cell_count);
  for (long i = 0; i < cell_count; i++)
    cells[i] = (cell){.value = i};
  long count = generate(tasks, form, width, depth);
  require_device();

#pragma omp target enter data map(to : cells[0 : cell_count])
  long steps = (long)(1e-9 * (double)task_ns / seconds_per_step(cells, tasks) + 0.5);
  run(cells, tasks, count, 0, 0);
  unsigned passes = 0;
  double elapsed = 0;
  while (elapsed < enough_seconds)
    elapsed += run(cells, tasks, count, steps, ++passes);
#pragma omp target exit data map(from : cells[0 : cell_count])

  bool correct = is_correct(cells, tasks, count, passes);
  free(cells);
  free(tasks);
  long rounds = (count + workers - 1) / workers;
  return report(correct, elapsed, passes * (rounds > depth ? rounds : depth), "round");
}
