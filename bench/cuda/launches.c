/* Benchmarks whose data stays on the GPU. Dependent tiny kernels share one stream, because an event
 * costs more than they could gain from running side by side. */
#include "../bench.h"
#include "../problems/cholesky.h"
#include "../problems/stencil.h"
#include "../problems/wavefront.h"
#include "by_hand.h"
#include "gpu.h"

#include <pthread.h>

/* An array on the GPU, and the time from its arrival there until the GPU is idle. */
typedef struct {
  void *host;
  size_t bytes;
  CUdeviceptr device;
  double start, elapsed;
} timed_array;

static timed_array start_timing(void *host, size_t bytes) {
  timed_array array = {.host = host, .bytes = bytes, .device = move_to_gpu(host, bytes)};
  array.start = seconds();
  return array;
}

static void stop_timing(timed_array *array) {
  gpu_wait();
  array->elapsed = seconds() - array->start;
  move_from_gpu(array->host, array->device, array->bytes);
}

static int finish(timed_array *array, bool correct, long kernels) {
  free(array->host);
  return report(correct, array->elapsed, kernels, "kernel");
}

static timed_array start_with_indices(long count) {
  unsigned *values = allocate_zeroed(count, sizeof *values);
  fill_with_indices(values, count);
  return start_timing(values, count * sizeof *values);
}

static int run_chain(long kernels, bool wait_for_each) {
  CUfunction kernel = gpu_kernel("advance_one");
  timed_array value = start_with_indices(1);
  for (long step = 0; step < kernels; step++) {
    LAUNCH(kernel, gpu.streams[0], 1, value.device, step);
    if (wait_for_each)
      CUDA(cuStreamSynchronize, gpu.streams[0]);
  }
  stop_timing(&value);
  return finish(&value, all_advanced(value.host, 1, 1, kernels), kernels);
}

int chain(const long *sizes) {
  return run_chain(sizes[0], false);
}

int blocking(const long *sizes) {
  return run_chain(sizes[0], true);
}

int independent(const long *sizes) {
  long kernels = sizes[0];
  CUfunction kernel = gpu_kernel("advance_one");
  timed_array values = start_with_indices(kernels);
  for (long i = 0; i < kernels; i++)
    LAUNCH(kernel, gpu.streams[i % STREAMS], 1, values.device + i * sizeof(unsigned), 0);
  stop_timing(&values);
  return finish(&values, all_advanced(values.host, kernels, 1, 1), kernels);
}

int teams(const long *sizes) {
  long kernels = sizes[0], count = sizes[1], steps = sizes[2];
  CUfunction kernel = gpu_kernel("advance_all");
  timed_array values = start_with_indices(count);
  for (long i = 0; i < kernels; i++)
    LAUNCH(kernel, gpu.streams[0], count, values.device, values.device, count, steps);
  stop_timing(&values);
  return finish(&values, all_advanced(values.host, count, kernels, steps), kernels);
}

int wavefront(const long *sizes) {
  long side = sizes[0], width = side + 1;
  CUfunction kernel = gpu_kernel("wavefront_step");
  unsigned *cells = allocate_zeroed(width * width, sizeof *cells);
  timed_array grid = start_timing(cells, width * width * sizeof *cells);
  for (long row = 1; row < width; row++)
    for (long column = 1; column < width; column++)
      LAUNCH(kernel, gpu.streams[0], 1, grid.device, width, row * width + column);
  stop_timing(&grid);
  return finish(&grid, wavefront_is_correct(cells, width), side * side);
}

int stencil(const long *sizes) {
  long steps = sizes[0], tiles = sizes[1], tile = sizes[2], points = tiles * tile;
  CUfunction kernel = gpu_kernel("stencil_tile");
  unsigned *host = allocate_zeroed(4 * points, sizeof *host);
  fill_with_indices(host, points);
  timed_array rings = start_timing(host, 2 * points * sizeof *host);
  CUdeviceptr ring[2] = {rings.device, rings.device + points * sizeof *host};
  for (long step = 0; step < steps; step++)
    for (long first = 0; first < points; first += tile)
      LAUNCH(kernel, gpu.streams[0], tile, ring[(step + 1) % 2], ring[step % 2], points, first,
             tile);
  stop_timing(&rings);
  return finish(&rings, stencil_is_correct(host, host + 2 * points, points, steps), steps * tiles);
}

static void make_others_wait_for(long stream) {
  CUDA(cuEventRecord, gpu.events[stream], gpu.streams[stream]);
  for (long other = 0; other < STREAMS; other++)
    if (other != stream)
      CUDA(cuStreamWaitEvent, gpu.streams[other], gpu.events[stream], 0);
}

/* Each row of tiles keeps to one stream. */
int cholesky(const long *sizes) {
  long tiles = sizes[0], b = sizes[1], elements = cholesky_elements(tiles, b);
  CUfunction factor = gpu_kernel("cholesky_factor"), solve = gpu_kernel("cholesky_solve"),
             update = gpu_kernel("cholesky_update");
  double *host = allocate_zeroed(elements, sizeof *host);
  cholesky_fill(host, tiles, b);
  timed_array matrix = start_timing(host, elements * sizeof *host);
#define TILE(row, column) (matrix.device + tile_offset(row, column, b) * sizeof *host)
  for (long k = 0; k < tiles; k++) {
    LAUNCH(factor, gpu.streams[k % STREAMS], 1, TILE(k, k), b);
    make_others_wait_for(k % STREAMS);
    for (long i = k + 1; i < tiles; i++)
      LAUNCH(solve, gpu.streams[i % STREAMS], b, TILE(i, k), TILE(k, k), b);
    for (long stream = 0; stream < STREAMS; stream++)
      make_others_wait_for(stream);
    for (long i = k + 1; i < tiles; i++)
      for (long j = k + 1; j <= i; j++)
        LAUNCH(update, gpu.streams[i % STREAMS], b * b, TILE(i, j), TILE(i, k), TILE(j, k), b);
  }
  stop_timing(&matrix);
  return finish(&matrix, cholesky_is_correct(host, tiles, b), cholesky_kernels(tiles));
}

typedef struct {
  pthread_t thread;
  CUfunction kernel;
  CUdeviceptr value;
  long rounds, length;
} submitter;

static void *submit_chains(void *argument) {
  const submitter *self = argument;
  CUstream stream;
  CUDA(cuCtxSetCurrent, gpu.context);
  CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  for (long round = 0; round < self->rounds; round++) {
    for (long step = 0; step < self->length; step++)
      LAUNCH(self->kernel, stream, 1, self->value, step);
    CUDA(cuStreamSynchronize, stream);
  }
  CUDA(cuStreamDestroy, stream);
  return NULL;
}

int threads(const long *sizes) {
  long rounds = sizes[0], count = sizes[1], length = sizes[2];
  CUfunction kernel = gpu_kernel("advance_one");
  submitter *all = allocate_zeroed(count, sizeof *all);
  timed_array values = start_with_indices(count);
  for (long i = 0; i < count; i++) {
    all[i] = (submitter){.kernel = kernel,
                         .value = values.device + i * sizeof(unsigned),
                         .rounds = rounds,
                         .length = length};
    if ((errno = pthread_create(&all[i].thread, NULL, submit_chains, &all[i])))
      err(1, "cannot start a thread");
  }
  for (long i = 0; i < count; i++)
    pthread_join(all[i].thread, NULL);
  stop_timing(&values);
  free(all);
  return finish(&values, all_advanced(values.host, count, rounds, length), count * rounds * length);
}
