/* plain-copies [ROUNDS [ELEMENTS]]: what transfers.c does, as one MPI message for each copy between
 * ranks 0 and 1. */
#include "../bench.h"
#include "../problems/sequence.h"

#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

/* On huge pages, as the CPU device's is. */
static unsigned *allocate_like_a_device(size_t bytes) {
  enum { HUGE_PAGE = 2 << 20 };
  void *memory;
  if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0)
    errx(1, "cannot allocate %zu bytes", bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

/* Returns rank 0's time, which ends when the receiver has all of it. */
static double copy(int rank, int sender, unsigned *values, int count) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = seconds();
  if (rank == sender)
    MPI_Send(values, count, MPI_UNSIGNED, !rank, 0, MPI_COMM_WORLD);
  else
    MPI_Recv(values, count, MPI_UNSIGNED, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  return seconds() - start;
}

int main(int argc, char **argv) {
  long rounds = size_argument(argc, argv, 1, 16);
  long count = size_argument(argc, argv, 2, 1L << 24);
  int rank, ranks;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 2 || count != (int)count)
    errx(2, "it needs two ranks, and fewer than 2^31 elements");
  unsigned *values = rank == 0 ? allocate_zeroed(count, sizeof *values)
                               : allocate_like_a_device(count * sizeof *values);
  fill_with_indices(values, count);
  double elapsed = 0;
  for (long round = 0; round < rounds; round++) {
    elapsed += copy(rank, 0, values, (int)count);
    if (rank == 0)
      memset(values, 0, count * sizeof *values);
    elapsed += copy(rank, 1, values, (int)count);
  }
  bool correct = all_advanced(values, count, 0, 0);
  free(values);
  MPI_Finalize();
  return rank == 0 ? report(correct, elapsed, 2 * rounds, "copy") : !correct;
}
