/* Programs that fit into a device of 16 MiB only if the runtime gives back what it can, and some
 * that do not fit. */
#include "cases.h"

#include <omp.h>

void *llvm_omp_target_alloc_host(size_t bytes, int device);

enum { KIB = 1 << 10, MIB = 1 << 20, DEVICE_BYTES = 16 * MIB };
/* Too much to share the device with a pool that has kept its idle memory. */
enum { NEARLY_ALL = 14 * MIB };

static char data[160 * MIB];

static void bump(char *begin, size_t bytes) {
#pragma omp target map(tofrom : begin[0 : bytes]) /* the blocking region */
  begin[bytes - 1]++;
}

static void bump_later(char *begin, size_t bytes) {
#pragma omp target map(tofrom : begin[0 : bytes]) nowait depend(inout : begin[0]) /* the task */
  begin[bytes - 1]++;
}

static void use_nearly_all(void) {
  char *fresh = data + sizeof data - NEARLY_ALL;
  bump(fresh, NEARLY_ALL);
  expect(fresh[NEARLY_ALL - 1], 1);
}

static void idle_blocks(void) {
  bump(data, 7 * MIB / 4);
  use_nearly_all();
}

static void small_blocks(void) {
  enum { COUNT = 200, BYTES = 64 * KIB };
  void *blocks[COUNT];
  for (int i = 0; i < COUNT; i++)
    expect((blocks[i] = omp_target_alloc(BYTES, 0)) != NULL, 1);
  for (int i = 0; i < COUNT; i++)
    omp_target_free(blocks[i], 0);
  use_nearly_all();
}

static void queued_frees(void) {
  enum { COUNT = 8, BYTES = 6 * MIB };
  for (size_t i = 0; i < COUNT; i++)
    bump_later(data + i * BYTES, BYTES);
  use_nearly_all();
#pragma omp taskwait
  for (size_t i = 1; i <= COUNT; i++)
    expect(data[i * BYTES - 1], 1);
}

/* Each copy in is put off, for it reads more than the unfinished copy out before it is writing. */
static void dawdle(char *tile, int rounds) {
  for (int i = 0; i < rounds; i++) {
#pragma omp target update from(tile[0 : 1]) nowait depend(inout : tile[0])
#pragma omp target update to(tile[0 : 2]) nowait depend(inout : tile[0])
  }
}

/* More tiles than fit, and nothing says that one must leave before another enters. The entries are
 * put off too, so that the thread which runs out of memory is the one that must issue the exits. */
static void queue_tiles(void) {
  enum { COUNT = 24, BYTES = 2 * MIB };
  static char start[2];
#pragma omp target enter data map(to : start)
#pragma omp target nowait map(always, from : start[0 : 1]) depend(out : start)
  start[0] = 1;
  for (size_t i = 0; i < COUNT; i++) {
    char *tile = data + i * BYTES;
#pragma omp target enter data map(always, to : start) map(alloc : tile[0 : BYTES])                 \
    nowait depend(in : start) depend(out : tile[0])
#pragma omp target nowait depend(inout : tile[0]) map(alloc : tile[0 : BYTES])
    tile[0] = 7;
    dawdle(tile, 2);
#pragma omp target exit data map(from : tile[0 : 1]) nowait depend(inout : tile[0])
  }
}

static void delayed_frees(void) {
  queue_tiles();
#pragma omp taskwait
  expect(data[0] + data[46L * MIB], 14);
}

static void delayed_frees_then_routine(void) {
  char *tile = data;
#pragma omp target enter data map(alloc : tile[0 : NEARLY_ALL])
  dawdle(tile, 500);
#pragma omp target exit data map(release : tile[0 : NEARLY_ALL]) nowait depend(inout : tile[0])
  expect(omp_target_alloc(NEARLY_ALL, 0) != NULL, 1);
#pragma omp taskwait
}

/* A reduction's buffer is the plugin's own, and only the pool has room for it. */
static void plugin_memory(void) {
  void *holds_slab = omp_target_alloc(1, 0), *spare = omp_target_alloc(MIB, 0);
  expect(holds_slab && spare, 1);
  while (omp_target_alloc(128 * KIB, 0)) {
  }
  omp_target_free(spare, 0);
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 100; i++)
    sum += i;
  expect(sum, 4950);
}

static void probing(void) {
  expect(omp_target_alloc(DEVICE_BYTES + 1, 0) == NULL, 1);
  expect(omp_target_alloc((size_t)-1, 0) == NULL, 1);
  void *first = omp_target_alloc(NEARLY_ALL, 0);
  expect(first && !omp_target_alloc(NEARLY_ALL, 0), 1);
  omp_target_free(first, 0);
  use_nearly_all();
}

/* For a machine that can pin less than one of these copies. */
static void unstaged(void) {
  enum { BYTES = 4 * MIB };
  static struct {
    char *items, padding[BYTES];
  } holder = {data, {0}};
  for (int i = 0; i < 3; i++)
    bump_later(data, BYTES);
#pragma omp target nowait map(tofrom : holder, holder.items[0 : BYTES]) depend(inout : data[0])
  holder.padding[BYTES - 1] = holder.items[BYTES - 1]++;
#pragma omp taskwait
  expect(holder.items == data, 1);
  expect(holder.padding[BYTES - 1], 3);
  expect(data[BYTES - 1], 4);
  expect(llvm_omp_target_alloc_host(BYTES, 0) == NULL, 1);
}

/* For a machine that can pin 12 MiB. */
static void pinned_by_sibling(void) {
  omp_set_default_device(1);
  bump_later(data, 4 * MIB);
#pragma omp taskwait
  expect(llvm_omp_target_alloc_host(10 * MIB, 0) != NULL, 1);
}

static void oversized(void) {
  bump(data, DEVICE_BYTES + 1);
}

static void oversized_task(void) {
  queue_tiles();
  bump_later(data + 128 * MIB, DEVICE_BYTES + 1);
#pragma omp task depend(in : data[128 * MIB])
  puts("a successor ran");
#pragma omp taskwait
}

MAIN(CASE(idle_blocks), CASE(small_blocks), CASE(queued_frees), CASE(delayed_frees),
     CASE(delayed_frees_then_routine), CASE(plugin_memory), CASE(probing), CASE(unstaged),
     CASE(pinned_by_sibling), CASE(oversized), CASE(oversized_task))
