/* The C library inside kernels. AMD_GPU is defined in the build for one, whose device library has
 * no printf, and a malloc that never frees and traps when its heap is full. */
#include "child.h"

enum { BLOCKS = 64, WORDS = 1000 };

CASE(blocks_from_malloc_are_distinct_and_outlive_their_kernel) {
  int *blocks[BLOCKS], wrong = 0;
#pragma omp target data map(alloc : blocks)
  {
#pragma omp target teams distribute parallel for
    for (int b = 0; b < BLOCKS; b++) {
      blocks[b] = malloc(WORDS * sizeof(int));
      for (int i = 0; blocks[b] && i < WORDS; i++)
        blocks[b][i] = b * WORDS + i;
    }
#pragma omp target map(wrong)
    for (int b = 0; b < BLOCKS; b++) {
      for (int i = 0; i < WORDS; i++)
        wrong += !blocks[b] || blocks[b][i] != b * WORDS + i;
      free(blocks[b]);
    }
  }
  CHECK_EQ(wrong, 0);
}

CHILD(allocate_a_mebibyte) {
  char *block = NULL;
#pragma omp target map(from : block)
  block = malloc(1 << 20);
  CHECK(block);
}

CHILD(print_from_kernels) {
  int order = 0;
  for (int i = 0; i < 2; i++) {
#pragma omp target nowait map(order) depend(inout : order)
    {
#ifndef AMD_GPU
      printf("%s %d %.1f\n", "kernel", order++, 0.5);
#endif
    }
  }
#pragma omp taskwait
}

#ifdef AMD_GPU
CASE(the_heap_has_exactly_the_size_that_is_set) {
  struct outcome outcome;
  CHECK_CHILD("allocate_a_mebibyte", "LIBOMPTARGET_HEAP_SIZE=1048576");
  RUN_CHILD(&outcome, "allocate_a_mebibyte", "LIBOMPTARGET_HEAP_SIZE=1048560");
  if (!CHECK_EQ(outcome.status, 1) || !CHECK(strstr(outcome.err, "work failed on the GPU")))
    show_outcome(&outcome);
}
#else
CASE(printf_reaches_standard_output) {
  struct outcome outcome;
  RUN_CHILD(&outcome, "print_from_kernels", NULL);
  if (!CHECK_EQ(strcmp(outcome.out, "kernel 0 0.5\nkernel 1 0.5\n"), 0))
    show_outcome(&outcome);
}
#endif
