/* The kernels of the hand-written benchmarks. Each is right for any launch shape, so the host build
 * that the driver model runs is simply a grid of one thread. */
#include "../problems/cholesky.h"
#include "../problems/stencil.h"
#include "../problems/wavefront.h"

#ifdef __NVPTX__
#define KERNEL __attribute__((nvptx_kernel)) void
#define BLOCK_SIZE ((long)__nvvm_read_ptx_sreg_ntid_x())
#define THREAD (__nvvm_read_ptx_sreg_ctaid_x() * BLOCK_SIZE + __nvvm_read_ptx_sreg_tid_x())
#define THREADS (__nvvm_read_ptx_sreg_nctaid_x() * BLOCK_SIZE)
#else
#define KERNEL __attribute__((visibility("default"))) void
#define THREAD 0
#define THREADS 1
#endif

KERNEL advance_one(unsigned *value, long step) {
  *value = advance(*value, step);
}

KERNEL advance_all(unsigned *out, const unsigned *in, long count, long steps) {
  for (long i = THREAD; i < count; i += THREADS)
    out[i] = advance_by(in[i], steps);
}

KERNEL wavefront_step(unsigned *grid, long width, long cell) {
  grid[cell] = wavefront_cell(grid, width, cell);
}

KERNEL stencil_tile(unsigned *next, const unsigned *old, long points, long first, long tile) {
  for (long i = first + THREAD; i < first + tile; i += THREADS)
    next[i] = stencil_point(old, points, i);
}

KERNEL cholesky_factor(double *diagonal, long b) {
  factor_tile(diagonal, b);
}

KERNEL cholesky_solve(double *tile, const double *diagonal, long b) {
  for (long i = THREAD; i < b; i += THREADS)
    solve_row(tile + i * b, diagonal, b, b);
}

KERNEL cholesky_update(double *tile, const double *left, const double *right, long b) {
  for (long i = THREAD; i < b * b; i += THREADS)
    tile[i] -= dot(left + i / b * b, right + i % b * b, b);
}
