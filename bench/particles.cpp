/* particles [STEPS [CELLS [PARTICLES]]]: C++ objects that own their arrays, mapped through a mapper
 * for every kernel. A kernel applies a lambda to one cell and reads its left neighbour. */
#include "device.h"
#include "problems/sequence.h"

#include <vector>

struct Cell {
  long count;
  unsigned charge;
  unsigned *positions, *velocities;
};
#pragma omp declare mapper(Cell cell)                                                              \
    map(cell, cell.positions[0 : cell.count], cell.velocities[0 : cell.count])

class Grid {
  std::vector<unsigned> storage;

public:
  std::vector<Cell> cells;

  Grid(long count, long particles) : storage(2 * count * particles), cells(count) {
    fill_with_indices(storage.data(), static_cast<long>(storage.size()));
    for (long c = 0; c < count; c++)
      cells[c] = {particles, 0, &storage[2 * c * particles], &storage[(2 * c + 1) * particles]};
  }

  bool operator==(const Grid &other) const {
    return storage == other.storage;
  }
};

template <typename Push> static void move(Cell &cell, unsigned field, Push push) {
  for (long p = 0; p < cell.count; p++) {
    cell.velocities[p] = push(cell.velocities[p], field);
    cell.charge += cell.positions[p] += cell.velocities[p];
  }
}

static void take_step(Grid &grid, long step, bool offload) {
  auto push = [step](unsigned velocity, unsigned field) { return advance(velocity, step) + field; };
  for (size_t c = 1; c < grid.cells.size(); c++) {
    Cell *cell = &grid.cells[c];
    const unsigned *field = &grid.cells[c - 1].charge;
    if (!offload) {
      move(*cell, *field, push);
      continue;
    }
#pragma omp target nowait map(tofrom : cell[0 : 1]) map(to : field[0 : 1]) firstprivate(push)      \
    depend(inout : cell[0]) depend(in : cell[-1])
    move(*cell, *field, push);
  }
}

int main(int argc, char **argv) {
  long steps = size_argument(argc, argv, 1, 300), cells = 1 + size_argument(argc, argv, 2, 32);
  long particles = size_argument(argc, argv, 3, 100);
  Grid grid(cells, particles), expected(cells, particles);
  require_device();

  double start = seconds();
  for (long step = 0; step < steps; step++)
    take_step(grid, step, true);
#pragma omp taskwait
  double elapsed = seconds() - start;

  for (long step = 0; step < steps; step++)
    take_step(expected, step, false);
  return report(grid == expected, elapsed, steps * (cells - 1), "kernel");
}
