/* Built with -openmp-hide-memory-transfer-latency, which splits the start of a data region into an
 * issue and a wait. Only Sluice has those entry points, so this program is linked against it. */
#include "compiler_abi.h"
#include "steps.h"

enum { COUNT = 300000 };

void __tgt_target_data_begin_mapper_issue(void *location, int64_t device, int32_t count,
                                          void **bases, void **begins, int64_t *sizes,
                                          int64_t *types, void **names, void **mappers,
                                          void **handle);
void __tgt_target_data_begin_mapper_wait(int64_t device, void **handle);

static unsigned first[COUNT], second[COUNT];

__attribute__((noinline)) static unsigned upload_while_computing(unsigned seed) {
#pragma omp target enter data map(to : first)
  return (seed * 7 + 3) * seed / 5;
}

CASE(the_compiler_splits_a_transfer) {
  for (volatile unsigned round = 1; round <= 3; round++) {
    first[COUNT - 1] = round;
    CHECK_EQ(upload_while_computing(round), (round * 7 + 3) * round / 5);
    first[COUNT - 1] = 0;
#pragma omp target exit data map(from : first)
    CHECK_EQ(first[COUNT - 1], round);
  }
}

static void issue(unsigned *array, void **handle) {
  void *address = array;
  int64_t size = sizeof first, type = MAP_TO;
  /* The compiler leaves the handle uninitialised. */
  memset((void *)handle, 0xa5, sizeof *handle);
  __tgt_target_data_begin_mapper_issue(NULL, -1, 1, &address, &address, &size, &type, NULL, NULL,
                                       handle);
}

CASE(several_transfers_are_in_flight) {
  void *handles[3];
  unsigned sum = 0;
  first[COUNT - 1] = 1;
  second[COUNT - 1] = 2;
  issue(first, &handles[0]);
  issue(second, &handles[1]);
  /* This one finds the data present, and has nothing of its own to copy. */
  issue(first, &handles[2]);
  for (int i = 2; i >= 0; i--)
    __tgt_target_data_begin_mapper_wait(-1, &handles[i]);
  first[COUNT - 1] = second[COUNT - 1] = 0;
#pragma omp target map(from : sum)
  sum = first[COUNT - 1] + second[COUNT - 1];
  CHECK_EQ(sum, 3);
#pragma omp target exit data map(release : first, second)
  CHECK(is_present(first) && !is_present(second));
#pragma omp target exit data map(release : first)
}
