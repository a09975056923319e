/* What crosses between ranks. It needs three devices, on one server or on several. */
#include "../programs/steps.h"

#include <dlfcn.h>

void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *address, int device);
void *llvm_omp_target_alloc_shared(size_t bytes, int device);

enum { DEVICES = 3, KIB = 1 << 10, MIB = 1 << 20 };

CASE(devices_are_numbered_by_rank_and_know_their_numbers) {
  const char *(*uid_of)(int) = dlsym(RTLD_DEFAULT, "omp_get_uid_from_device");
  CHECK(omp_get_num_devices() >= DEVICES);
  for (int device = 0, last_rank = 1; device < omp_get_num_devices(); device++) {
    int number = -1, rank = 0;
#pragma omp target device(device) map(from : number)
    number = omp_get_device_num();
    CHECK_EQ(number, device);
    const char *uid = uid_of(device);
    if (CHECK(strncmp(uid, "rank", 4) == 0))
      rank = (int)strtol(uid + 4, NULL, 10);
    CHECK(rank == last_rank || rank == last_rank + 1);
    last_rank = rank;
  }
}

#pragma omp begin declare target
int counter = 7;
#pragma omp end declare target

CASE(each_device_has_its_own_globals) {
  for (int device = 0; device < DEVICES; device++) {
#pragma omp target device(device) nowait
    counter += device;
  }
#pragma omp taskwait
  for (int device = 0; device < DEVICES; device++) {
#pragma omp target update device(device) from(counter)
    CHECK_EQ(counter, 7 + device);
  }
}

#ifndef GPU
int tell_side(void) {
  return omp_is_initial_device() ? -1 : 1 + omp_get_device_num();
}
#pragma omp declare target enter(tell_side) indirect

CASE(an_indirect_function_runs_on_the_server) {
  int (*volatile chosen)(void) = tell_side;
  int (*function)(void) = chosen;
  for (int device = 0; device < DEVICES; device++) {
    int side = 0;
#pragma omp target device(device) map(from : side)
    side = function();
    CHECK_EQ(side, 1 + device);
  }
}
#endif

/* More than a stream's staging ring holds, behind a kernel that keeps it from draining. */
CASE(many_small_copies_keep_their_data) {
  enum { PIECES = 300, WORDS = 1001 };
  static unsigned sent[PIECES][WORDS], received[PIECES][WORDS];
  unsigned order = 0;
  for (int i = 0; i < PIECES * WORDS; i++)
    sent[i / WORDS][i % WORDS] = i;
#pragma omp target data map(order)
  {
    device_step(&order, 1, 20 * SLOW);
    for (int i = 0; i < PIECES; i++) {
      unsigned *from = sent[i], *to = received[i];
#pragma omp target map(to : from[0 : WORDS]) map(from : to[0 : WORDS]) nowait depend(inout : order)
      for (int word = 0; word < WORDS; word++)
        to[word] = from[word];
    }
#pragma omp taskwait
  }
  CHECK_EQ(memcmp(sent, received, sizeof sent), 0);
}

CASE(a_value_is_not_forwarded_from_a_part_of_the_ring_that_has_been_reused) {
  enum { WORDS = 4 * KIB };
  static unsigned filler[WORDS];
  unsigned order = 0, value = 0;
#pragma omp target data map(order)
#pragma omp taskgroup
  for (unsigned key = 1; key <= 4; key++) {
    device_step(&order, 1, 20 * SLOW);
#pragma omp target map(value) nowait depend(inout : order)
    value = step(value, key);
    for (int i = 0; i < 40; i++) {
#pragma omp target map(to : filler) nowait depend(inout : order)
      order += filler[i];
    }
  }
  CHECK_EQ(value, after_steps(4));
}

/* Under round-robin each is on another stream, and a server reports its streams in any order. */
CASE(the_last_of_many_copies_back_wins) {
  unsigned order = 0, value = 0;
#pragma omp target data map(order)
  for (unsigned count = 2; count <= 30; count++) {
    device_step(&order, 1, 4 * SLOW);
    for (unsigned key = 1; key <= count; key++) {
#pragma omp target map(from : value) nowait depend(inout : order)
      value = key;
    }
#pragma omp taskwait
    CHECK_EQ(value, count);
  }
}

/* Sections overlap in every way, and what they read lies at every distance in the server's ring. */
CASE(random_sections_of_one_array_are_copied_in_order) {
  enum { WORDS = 12 * KIB, TASKS = 800 };
  static unsigned values[WORDS], expected[WORDS];
  unsigned seed = 1, order = 0;
  for (unsigned key = 1; key <= TASKS; key++) {
    int piece = 64 << rand_r(&seed) % 7, count = piece - (rand_r(&seed) % 8 ? 0 : 5);
    int first = rand_r(&seed) % (WORDS / piece) * piece;
    unsigned *section = &values[first];
    if (key % 100 == 1)
      device_step(&order, 0, 4 * SLOW);
#pragma omp target map(section[0 : count]) nowait depend(inout : order)
    for (int i = 0; i < count; i++)
      section[i] = step(section[i], key);
    for (int i = first; i < first + count; i++)
      expected[i] = step(expected[i], key);
  }
#pragma omp taskwait
  CHECK_EQ(memcmp(values, expected, sizeof values), 0);
}

CASE(no_host_memory_passes_for_a_devices) {
  int (*is_accessible)(const void *, size_t, int) = dlsym(RTLD_DEFAULT, "omp_target_is_accessible");
  int *pinned = llvm_omp_target_alloc_host(sizeof *pinned, 0);
  if (!CHECK(pinned))
    return;
  CHECK(!is_accessible(pinned, sizeof *pinned, 0));
  CHECK(!llvm_omp_target_alloc_shared(sizeof *pinned, 0));
  *pinned = 5;
#pragma omp target device(0) map(pinned[0 : 1])
  *pinned *= 3;
  CHECK_EQ(*pinned, 15);
  llvm_omp_target_free_host(pinned, 0);
}

/* Large buffers come last, for they slow a driver model down for the rest of the run. */

/* Each step must read what the last one wrote back, and not what was there when it was sent. */
static void step_through_host_memory(size_t count, int devices) {
  enum { STEPS = 12 };
  unsigned *values = calloc(count, sizeof *values);
  for (unsigned key = 1; key <= STEPS; key++) {
#pragma omp target device(key / 3 % devices) map(values[0 : count]) nowait depend(inout : values[0])
    {
      slow_step(&values[0], key, key == 1 ? SLOW : SHORT);
      values[count - 1] = step(values[count - 1], key);
    }
  }
#pragma omp taskwait
  CHECK_EQ(values[0], after_steps(STEPS));
  CHECK_EQ(values[count - 1], after_steps(STEPS));
  free(values);
}

CASE(a_copy_in_waits_for_the_copy_back_before_it) {
  static const size_t counts[] = {2, 3 * KIB, 8 * KIB, MIB};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    step_through_host_memory(counts[i], 1);
    step_through_host_memory(counts[i], DEVICES);
  }
}

/* The second would otherwise arrive in a record while the first is still flowing. */
CASE(a_small_copy_back_lands_after_a_large_one) {
  enum { COUNT = MIB };
  static unsigned values[COUNT];
#pragma omp target data map(alloc : values)
  for (unsigned round = 1; round <= 4; round++) {
#pragma omp target nowait depend(inout : values)
    values[COUNT - 1] = 0;
#pragma omp target update from(values) nowait depend(inout : values)
#pragma omp target nowait depend(inout : values)
    values[COUNT - 1] = round;
#pragma omp target update from(values[COUNT - 1 : 1]) nowait depend(inout : values)
#pragma omp taskwait
    CHECK_EQ(values[COUNT - 1], round);
  }
}

/* Around the sizes at which a copy leaves its record, needs a second chunk, and reuses a buffer. */
CASE(copies_of_any_size_pass_through_every_device) {
  static const size_t sizes[] = {1, 16 * KIB, 16 * KIB + 1, 2 * MIB, 2 * MIB + 1, 19 * MIB + 5};
  enum { ROOM = 20 * MIB };
  static unsigned char sent[ROOM], received[ROOM];
  const int host = omp_get_initial_device();
  void *on[DEVICES];
  for (int device = 0; device < DEVICES; device++)
    on[device] = omp_target_alloc(ROOM, device);
  for (size_t round = 0; round < sizeof sizes / sizeof *sizes; round++) {
    size_t bytes = sizes[round];
    for (size_t i = 0; i < bytes; i++)
      sent[i + 1] = 1 + (i + round) % 251;
    memset(received, 0, bytes + 2);
    CHECK(!omp_target_memcpy(on[0], sent, bytes, 3, 1, 0, host));
    for (int device = 1; device < DEVICES; device++)
      CHECK(!omp_target_memcpy(on[device], on[device - 1], bytes, 3, 3, device, device - 1));
    CHECK(!omp_target_memcpy(received, on[DEVICES - 1], bytes, 1, 3, host, DEVICES - 1));
    CHECK_EQ(memcmp(sent, received, bytes + 2), 0);
  }
  for (int device = 0; device < DEVICES; device++)
    omp_target_free(on[device], device);
}
