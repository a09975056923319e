/* Benchmarks that move data. Unlike the OpenMP programs they start from pinned memory and allocate
 * nothing while timed, so they show what the hardware can do. */
#include "../bench.h"
#include "../problems/sequence.h"
#include "by_hand.h"
#include "gpu.h"

#include <string.h>

typedef struct {
  unsigned *host; /* pinned, and filled with indices */
  CUdeviceptr device;
} buffers;

static buffers allocate_buffers(long on_host, long on_device) {
  void *host;
  CUdeviceptr device;
  CUDA(cuMemHostAlloc, &host, on_host * sizeof(unsigned), 0);
  CUDA(cuMemAlloc, &device, on_device * sizeof(unsigned));
  fill_with_indices(host, on_host);
  return (buffers){host, device};
}

static void release(buffers memory) {
  CUDA(cuMemFreeHost, memory.host);
  CUDA(cuMemFree, memory.device);
}

static void copy_in(buffers memory, long count) {
  CUDA(cuMemcpyHtoDAsync, memory.device, memory.host, count * sizeof(unsigned), gpu.streams[0]);
}

static void wait_for_copy(void) {
  CUDA(cuStreamSynchronize, gpu.streams[0]);
}

static void copy_out_and_wait(buffers memory, long count) {
  CUDA(cuMemcpyDtoHAsync, memory.host, memory.device, count * sizeof(unsigned), gpu.streams[0]);
  wait_for_copy();
}

int alternation(const long *sizes) {
  long pairs = sizes[0];
  CUfunction kernel = gpu_kernel("advance_one");
  buffers value = allocate_buffers(1, 1);
  double start = seconds();
  for (long step = 0; step < 2 * pairs; step += 2) {
    copy_in(value, 1);
    LAUNCH(kernel, gpu.streams[0], 1, value.device, step);
    copy_out_and_wait(value, 1);
    *value.host = advance(*value.host, step + 1);
  }
  double elapsed = seconds() - start;
  bool correct = *value.host == advance_by(0, 2 * pairs);
  release(value);
  return report(correct, elapsed, pairs, "pair");
}

/* Clears the host's copy between the two directions, and leaves that out of the time. */
static int round_trips(long rounds, long count, long operations, const char *operation) {
  buffers values = allocate_buffers(count, count);
  double elapsed = 0;
  for (long round = 0; round < rounds; round++) {
    double start = seconds();
    copy_in(values, count);
    wait_for_copy();
    elapsed += seconds() - start;
    memset(values.host, 0, count * sizeof(unsigned));
    start = seconds();
    copy_out_and_wait(values, count);
    elapsed += seconds() - start;
  }
  bool correct = all_advanced(values.host, count, 0, 0);
  release(values);
  return report(correct, elapsed, operations, operation);
}

int map(const long *sizes) {
  return round_trips(sizes[0], sizes[1], sizes[0], "pair");
}

int transfers(const long *sizes) {
  return round_trips(sizes[0], sizes[1], 2 * sizes[0], "copy");
}

/* A chunk keeps to one stream, which orders its rounds and guards that stream's device buffer. */
int pipeline(const long *sizes) {
  long rounds = sizes[0], chunks = sizes[1], chunk = sizes[2], steps = sizes[3];
  long count = chunks * chunk;
  size_t bytes = chunk * sizeof(unsigned);
  CUfunction kernel = gpu_kernel("advance_all");
  buffers memory = allocate_buffers(2 * count, STREAMS * chunk);
  double start = seconds();
  for (long round = 0; round < rounds; round++)
    for (long i = 0; i < chunks; i++) {
      CUstream stream = gpu.streams[i % STREAMS];
      CUdeviceptr buffer = memory.device + i % STREAMS * bytes;
      unsigned *host = memory.host + i * chunk;
      CUDA(cuMemcpyHtoDAsync, buffer, host + round % 2 * count, bytes, stream);
      LAUNCH(kernel, stream, chunk, buffer, buffer, chunk, steps);
      CUDA(cuMemcpyDtoHAsync, host + (round + 1) % 2 * count, buffer, bytes, stream);
    }
  gpu_wait();
  double elapsed = seconds() - start;
  bool correct = all_advanced(memory.host + rounds % 2 * count, count, rounds, steps);
  release(memory);
  return report(correct, elapsed, rounds * chunks, "chunk");
}
