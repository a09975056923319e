/* Uses every kind of construct and routine once, and checks each result at the first moment that it
 * may be read. It is run with one driver call, allocation or thread after another refused.
 *
 * A routine that returns its error value is named on standard output and tried once more. The exit
 * status is 3 for a wrong result and 4 if a routine has failed twice. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *address, int device);
void *llvm_omp_target_lock_mem(void *address, size_t bytes, int device);
void llvm_omp_target_unlock_mem(void *address, int device);

/* LARGE is copied on a stream of its own, and is too large for a slab. */
enum { SMALL = 16, LARGE = 1 << 16, SIDE = 8 };
enum { WRONG_RESULT = 3, GAVE_UP = 4 };

static int small[SMALL], large[LARGE], grid[SIDE][SIDE];

int global = 7;
#pragma omp declare target enter(global)

static void expect(int actual, int wanted, int line) {
  if (actual == wanted)
    return;
  dprintf(STDOUT_FILENO, "line %d: %d, not %d\n", line, actual, wanted);
  _exit(WRONG_RESULT);
}

#define EXPECT(actual, wanted) expect(actual, wanted, __LINE__)

#define INSIST(routine, succeeds)                                                                  \
  for (int failures = 0; !(succeeds); failures++) {                                                \
    dprintf(STDOUT_FILENO, "error from " routine "\n");                                            \
    if (failures)                                                                                  \
      _exit(GAVE_UP);                                                                              \
  }

static void blocking(void) {
  int sum = 0, private[4] = {1, 2, 3, 4};
#pragma omp target map(from : small) firstprivate(private)
  for (int i = 0; i < SMALL; i++)
    small[i] = private[i % 4] + global;
  EXPECT(small[SMALL - 1], 11);
  global = 100;
#pragma omp target update to(global)
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(1) thread_limit(1)
  for (int i = 0; i < SMALL; i++)
    sum += small[i] + global;
  EXPECT(sum, 4 * 38 + SMALL * 100);
#pragma omp target data map(tofrom : large)
#pragma omp target
  large[LARGE - 1] = 5;
  EXPECT(large[LARGE - 1], 5);
}

static void deferred(void) {
  large[0] = 1;
#pragma omp target enter data map(to : large) nowait depend(out : large)
#pragma omp target nowait depend(inout : large)
  large[0] *= 3;
#pragma omp target update from(large) nowait depend(inout : large)
#pragma omp target update to(large) nowait depend(inout : large)
#pragma omp target nowait map(from : small) depend(in : large) depend(out : small)
  small[0] = large[0] + 1;
#pragma omp target nowait depend(inout : large)
  large[0] += 10;
#pragma omp target exit data map(from : large) nowait depend(inout : large)
#pragma omp taskwait depend(in : small)
  EXPECT(small[0], 4);
#pragma omp taskwait
  EXPECT(large[0], 13);
}

static void host_edges(void) {
  int value = 1;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : value) shared(value)
    value = 2;
#pragma omp target nowait map(tofrom : value) depend(inout : value)
    value *= 10;
#pragma omp task depend(inout : value) shared(value)
    EXPECT(value++, 20);
#pragma omp target nowait map(tofrom : value) depend(inout : value)
    value *= 10;
#pragma omp taskgroup
#pragma omp task /* it ends before its child */
#pragma omp target nowait map(from : small)
    small[1] = 9;
    EXPECT(small[1], 9);
  }
  EXPECT(value, 210);
}

static void attached_pointer(void) {
  struct {
    int *items, first;
  } list = {small, 0};
  small[0] = 6;
#pragma omp target nowait map(tofrom : list, list.items[0 : SMALL])
  list.first = list.items[0]++;
#pragma omp taskwait
  EXPECT(list.items == small && list.first == 6 && small[0] == 7, 1);
}

static void routines(int device) {
  int host = omp_get_initial_device(), other = (device + 1) % (host ? host : 1), *here, *there;
  INSIST("omp_target_alloc", here = omp_target_alloc(sizeof large, device));
  INSIST("omp_target_alloc", there = omp_target_alloc(sizeof large, other));
  for (int i = 0; i < LARGE; i++)
    large[i] = i;
  INSIST("omp_target_memcpy", !omp_target_memcpy(here, large, sizeof large, 0, 0, device, host));
  INSIST("omp_target_memcpy", !omp_target_memcpy(there, here, sizeof large, 0, 0, other, device));
  memset(large, 0, sizeof large);
  INSIST("omp_target_memcpy", !omp_target_memcpy(large, there, sizeof large, 0, 0, host, other));
  EXPECT(large[LARGE - 1], LARGE - 1);

  size_t volume[] = {3, 2}, offsets[] = {1, 1}, extents[] = {SIDE, SIDE};
  INSIST("omp_target_memcpy_rect",
         !omp_target_memcpy_rect(grid, here, sizeof(int), 2, volume, offsets, offsets, extents,
                                 extents, host, device));
  EXPECT(grid[1][1] + grid[3][2] + grid[3][3], SIDE + 1 + 3 * SIDE + 2);

  omp_depend_t after;
#pragma omp depobj(after) depend(inout : small)
  omp_target_memset(here, 1, sizeof small, device);
  omp_target_memset_async(here, 2, sizeof(int), device, 1, &after);
  INSIST("omp_target_memcpy_async",
         !omp_target_memcpy_async(small, here, sizeof small, 0, 0, host, device, 1, &after));
#pragma omp taskwait
  EXPECT(small[0], 0x02020202);
  EXPECT(small[1], 0x01010101);

  if (device != host) {
    INSIST("omp_target_associate_ptr",
           !omp_target_associate_ptr(small, here, sizeof small, 0, device));
    EXPECT(omp_target_is_present(small, device), 1);
    EXPECT(omp_target_disassociate_ptr(small, device), 0);
  }
  omp_target_free(here, device);
  omp_target_free(there, other);
}

static void pinned(int device) {
  int *owned;
  INSIST("llvm_omp_target_alloc_host", owned = llvm_omp_target_alloc_host(sizeof small, device));
  INSIST("llvm_omp_target_lock_mem", llvm_omp_target_lock_mem(grid, sizeof grid, device));
  grid[0][0] = 41;
#pragma omp target nowait map(to : grid) map(from : owned[0 : SMALL])
  owned[0] = grid[0][0] + 1;
#pragma omp taskwait
  EXPECT(owned[0], 42);
  llvm_omp_target_unlock_mem(grid, device);
  llvm_omp_target_free_host(owned, device);
}

int main(void) {
  blocking();
  deferred();
  host_edges();
  attached_pointer();
  routines(omp_get_default_device());
  pinned(omp_get_default_device());
  dprintf(STDOUT_FILENO, "done\n");
  return 0;
}
