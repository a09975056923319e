/* halo [STEPS [ROWS_PER_RANK [COLUMNS]]]: Jacobi sweeps over a torus that is cut into bands of
 * rows, one for each rank. Messages, copies and kernels of all steps form one task graph, so a
 * band's interior is computed while its halos travel. docs/clusters.md says how to build it. */
#include "messages.h"

#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TOP, BOTTOM, SIDES };

static int rank, ranks;
static long rows, columns;

/* Rows 1 to `rows` are the rank's own, between two halos. In a depend clause a row's first cell
 * stands for the row on the device, and that of row 2 for the interior. */
typedef struct {
  double *cells;
  char outgoing[SIDES], incoming[SIDES]; /* these stand for the host's copies */
  int first_tag;
} grid;

static double *edge_of(const grid *g, int side) {
  return g->cells + (side == TOP ? 1 : rows) * columns;
}

static double *halo_of(const grid *g, int side) {
  return g->cells + (side == TOP ? 0 : rows + 1) * columns;
}

#pragma omp begin declare target
static double average(const double *above, const double *row, const double *below, long x,
                      long width) {
  return 0.25 * (above[x] + below[x] + row[(x + width - 1) % width] + row[(x + 1) % width]);
}
#pragma omp end declare target

static void exchange(grid *g, int side) {
  double *edge = edge_of(g, side), *halo = halo_of(g, side);
  int neighbour = (rank + (side == TOP ? ranks - 1 : 1)) % ranks, width = (int)columns;
  int send_tag = g->first_tag + side, receive_tag = g->first_tag + (side == TOP ? BOTTOM : TOP);
  omp_event_handle_t sent = {0}, received = {0};

#pragma omp target update from(edge[0 : width]) nowait depend(in : edge[0])                        \
    depend(out : g -> outgoing[side])
#pragma omp task detach(sent) depend(in : g -> outgoing[side])
  message_send(edge, width, neighbour, send_tag, sent);

#pragma omp task detach(received) depend(out : g -> incoming[side])
  message_receive(halo, width, neighbour, receive_tag, received);
#pragma omp target update to(halo[0 : width]) nowait depend(in : g -> incoming[side])              \
    depend(out : halo[0])
}

/* Computes rows `first` to `last`, once the three given parts of the old grid are there. */
static void sweep(const double *old, double *next, long first, long last, const double *above,
                  const double *below) {
  long width = columns;
#pragma omp target teams distribute parallel for collapse(2) nowait depend(                        \
        in : above[0], old[first * width], below[0]) depend(out : next[first * width])
  for (long y = first; y <= last; y++)
    for (long x = 0; x < width; x++)
      next[y * width + x] =
          average(old + (y - 1) * width, old + y * width, old + (y + 1) * width, x, width);
}

static void step(grid *old, grid *next) {
  const double *interior = old->cells + 2 * columns;
  exchange(old, TOP);
  exchange(old, BOTTOM);
  sweep(old->cells, next->cells, 2, rows - 1, edge_of(old, TOP), edge_of(old, BOTTOM));
  sweep(old->cells, next->cells, 1, 1, halo_of(old, TOP), interior);
  sweep(old->cells, next->cells, rows, rows, interior, halo_of(old, BOTTOM));
}

static double *allocate(long cells) {
  double *memory = calloc(cells, sizeof *memory);
  if (!memory)
    errx(1, "no memory for %ld cells", cells);
  return memory;
}

static double first_value(long cell) {
  return (double)(cell * 7919 % 1009);
}

/* Solves the whole problem on the host. The sums are the same, so the bits must be too. */
static long count_wrong(const double *band, long steps) {
  long height = rows * ranks, cells = height * columns, wrong = 0;
  double *both = allocate(2 * cells);
  for (long i = 0; i < cells; i++)
    both[i] = first_value(i);
  for (long s = 0; s < steps; s++) {
    double *old = both + s % 2 * cells, *next = both + (s + 1) % 2 * cells;
    for (long y = 0; y < height; y++)
      for (long x = 0; x < columns; x++)
        next[y * columns + x] =
            average(old + (y + height - 1) % height * columns, old + y * columns,
                    old + (y + 1) % height * columns, x, columns);
  }
  for (long i = 0; i < rows * columns; i++)
    wrong += band[i] != both[steps % 2 * cells + rank * rows * columns + i];
  free(both);
  return wrong;
}

static long argument(int argc, char **argv, int index, long least, long otherwise) {
  char *end = "";
  long value = index < argc ? strtol(argv[index], &end, 10) : otherwise;
  if (*end || value < least || value > 1000000)
    errx(2, "'%s' is not a number from %ld to 1000000", argv[index], least);
  return value;
}

int main(int argc, char **argv) {
  long steps = argument(argc, argv, 1, 1, 100);
  rows = argument(argc, argv, 2, 3, 256);
  columns = argument(argc, argv, 3, 1, 512);
  messages_begin(&rank, &ranks);

  long cells = (rows + 2) * columns;
  double *both = allocate(2 * cells);
  grid grids[2] = {{.cells = both}, {.cells = both + cells, .first_tag = SIDES}};
  for (long i = 0; i < rows * columns; i++)
    both[columns + i] = first_value(rank * rows * columns + i);

#pragma omp target data map(both[0 : 2 * cells])
#pragma omp parallel
#pragma omp single
  for (long s = 0; s < steps; s++)
    step(&grids[s % 2], &grids[(s + 1) % 2]);

  messages_end();
  long wrong = count_wrong(edge_of(&grids[steps % 2], TOP), steps);
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%d ranks, %ld steps: %ld of %ld cells are wrong\n", ranks, steps, wrong,
           ranks * rows * columns);
  free(both);
  MPI_Finalize();
  return wrong != 0;
}
