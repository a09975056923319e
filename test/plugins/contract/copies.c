/* Allocations and copies. */
#include "rig.h"

#include <string.h>

TEST(every_kind_of_memory_is_aligned_and_reaches_kernels) {
  need_host_memory();
  for (sluice_memory kind = SLUICE_MEMORY_DEVICE; kind <= SLUICE_MEMORY_SHARED; kind++) {
    uint64_t *cell;
    assert_ok(plugin->allocate(rig[1].device, kind, sizeof *cell, (void **)&cell));
    assert_int_equal(word(cell) % 256, 0);
    sluice_stream *stream = rig[1].streams[0];
    LAUNCH(&rig[1], stream, WEIGH, word(cell), 9, 0, 0, 0, 0, 0, 0, 0);
    drain(stream);
    assert_int_equal(kind == SLUICE_MEMORY_DEVICE ? fetch(stream, cell) : *cell, 9);
    plugin->release(rig[1].device, kind, cell);
  }
}

TEST(a_full_device_says_so_and_stays_usable) {
  void *address;
  assert_fails(plugin->allocate(rig[0].device, SLUICE_MEMORY_DEVICE, (size_t)1 << 50, &address),
               SLUICE_NO_MEMORY, "memory");
  assert_int_equal(fetch(rig[0].streams[0], rig[0].cells), 0);
}

TEST(large_pageable_copies_arrive) {
  enum { WORDS = 1 << 18 };
  static uint64_t sent[WORDS], received[WORDS];
  void *buffer;
  assert_ok(plugin->allocate(rig[0].device, SLUICE_MEMORY_DEVICE, sizeof sent, &buffer));
  sluice_stream *streams[] = {rig[0].copies, rig[0].blocking};
  for (int round = 0; round < 2; round++) {
    for (uint64_t i = 0; i < WORDS; i++)
      sent[i] = i * 7 + round;
    copy_in(streams[round], buffer, sent, sizeof sent);
    copy_out(streams[round], received, buffer, sizeof received);
    drain(streams[round]);
    assert_int_equal(memcmp(sent, received, sizeof sent), 0);
  }
  plugin->release(rig[0].device, SLUICE_MEMORY_DEVICE, buffer);
}

/* Around the sizes at which a plugin may change how it stages them. */
TEST(pageable_copies_of_any_size_move_exactly_their_bytes) {
  enum { ROOM = 4 << 20 };
  static const size_t sizes[] = {1, 32 << 10, (32 << 10) + 1, 1 << 20, (3 << 20) + 7};
  static unsigned char sent[ROOM], received[ROOM];
  char *buffer;
  assert_ok(plugin->allocate(rig[0].device, SLUICE_MEMORY_DEVICE, ROOM, (void **)&buffer));
  for (size_t round = 0; round < sizeof sizes / sizeof *sizes; round++) {
    size_t bytes = sizes[round];
    for (size_t i = 0; i < bytes; i++)
      sent[i + 1] = 1 + (i + round) % 251;
    memset(received, 0, bytes + 2);
    copy_in(rig[0].blocking, buffer + 3, sent + 1, bytes);
    copy_out(rig[0].blocking, received + 1, buffer + 3, bytes);
    drain(rig[0].blocking);
    assert_int_equal(memcmp(sent, received, bytes + 2), 0);
  }
  plugin->release(rig[0].device, SLUICE_MEMORY_DEVICE, buffer);
}

static void check_read_in_stream_order(uint64_t *host) {
  sluice_stream *stream = rig[0].streams[0];
  hold(&rig[0], stream);
  host[0] = 1;
  copy_in(stream, rig[0].cells, &host[0], sizeof *host);
  copy_out(stream, &host[1], rig[0].cells, sizeof *host);
  host[0] = 2;
  let_go();
  drain(stream);
  assert_int_equal(host[1], 2);
}

TEST(pinned_memory_is_read_when_the_stream_gets_there) {
  check_read_in_stream_order(pinned);
}

TEST(the_programs_memory_is_too_once_it_is_pinned) {
  static uint64_t host[2];
  sluice_device_info info;
  assert_ok(plugin->describe(0, &info));
  if (!plugin->pin && !info.copies_pageable)
    skip();
  if (plugin->pin)
    assert_ok(plugin->pin(rig[0].device, host, sizeof host));
  check_read_in_stream_order(host);
  if (plugin->pin)
    assert_ok(plugin->unpin(rig[0].device, host));
}

TEST(copies_work_within_and_between_devices) {
  LAUNCH(&rig[0], rig[0].streams[0], APPEND, word(rig[0].cells), 77);
  drain(rig[0].streams[0]);
  for (int index = 0; index < DEVICES; index++)
    for (int repeat = 1; repeat <= 2; repeat++) {
      sluice_stream *stream = rig[index].copies;
      uint64_t *to = &rig[index].cells[repeat];
      assert_ok(plugin->copy(stream, &(sluice_copy){.direction = SLUICE_DEVICE_TO_DEVICE,
                                                    .to = to,
                                                    .from = rig[0].cells,
                                                    .bytes = sizeof *to,
                                                    .from_device = rig[0].device}));
      assert_int_equal(fetch(stream, to), 77);
    }
}

TEST_LIST(memory_tests, RIG_TEST(every_kind_of_memory_is_aligned_and_reaches_kernels),
          RIG_TEST(a_full_device_says_so_and_stays_usable), RIG_TEST(large_pageable_copies_arrive),
          RIG_TEST(pageable_copies_of_any_size_move_exactly_their_bytes),
          RIG_TEST(pinned_memory_is_read_when_the_stream_gets_there),
          RIG_TEST(the_programs_memory_is_too_once_it_is_pinned),
          RIG_TEST(copies_work_within_and_between_devices));
