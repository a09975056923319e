/* Positions, waits, marks, polls and syncs. */
#include "rig.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

TEST(a_long_stream_runs_in_order) {
  sluice_stream *stream = rig[0].streams[0];
  uint64_t expected = 0;
  for (uint64_t i = 1; i <= 3000; i++) {
    assert_int_equal(LAUNCH(&rig[0], stream, APPEND, word(rig[0].cells), i), i);
    expected = expected * 31 + i;
  }
  assert_int_equal(fetch(stream, rig[0].cells), expected);
}

TEST(a_wait_holds_back_what_follows) {
  for (int index = 0; index < (plugin->waits_across_devices ? DEVICES : 1); index++) {
    sluice_stream *follower = rig[index].streams[1];
    uint64_t held = index == 0 ? hold(&rig[0], rig[0].streams[0]) : 1;
    assert_ok(plugin->wait(follower, rig[0].streams[0], held));
    /* An empty copy takes a position, and carries the wait. */
    assert_ok(plugin->mark(follower, copy_in(follower, NULL, NULL, 0)));
    for (int i = 0; i < 10; i++, usleep(1000))
      assert_ok(plugin->poll(follower));
    assert_int_equal(follower->completed, 0);
  }
  /* Meanwhile other streams move. */
  assert_int_equal(fetch(rig[0].streams[2], rig[0].cells), 0);
  let_go();
  poll_until(rig[0].streams[1], 1);
}

TEST(a_marked_position_does_not_wait_for_later_work) {
  need_host_memory();
  for (int i = 0; i < 3; i++) {
    sluice_stream *stream = rig[0].streams[i];
    uint64_t position = LAUNCH(&rig[0], stream, APPEND, word(&pinned[i]), 4);
    assert_ok(plugin->mark(stream, position));
    hold(&rig[0], stream);
    if (i == 0)
      poll_until(stream, position);
    else
      assert_ok(plugin->sync(stream, position, i == 1));
    assert_int_equal(stream->completed, position);
    assert_int_equal(pinned[i], 4);
  }
}

TEST(one_poll_finds_every_finished_mark) {
  need_host_memory();
  enum { MARKS = 100, FINISHED = 71 };
  sluice_stream *stream = rig[0].streams[0];
  for (int i = 1; i <= MARKS; i++) {
    uint64_t position = i == FINISHED + 2
                            ? hold(&rig[0], stream)
                            : LAUNCH(&rig[0], stream, WEIGH, word(pinned), i, 0, 0, 0, 0, 0, 0, 0);
    assert_ok(plugin->mark(stream, position));
  }
  /* Once the next kernel has started, position FINISHED is certainly over. */
  while (*(volatile uint64_t *)pinned != FINISHED + 1)
    usleep(100);
  assert_ok(plugin->poll(stream));
  assert_in_range(stream->completed, FINISHED, FINISHED + 1);
}

static int64_t thread_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *sync_patiently(void *stream) {
  int64_t start = thread_nanoseconds();
  return plugin->sync(stream, 1, true) == SLUICE_OK ? (void *)(thread_nanoseconds() - start) : NULL;
}

TEST(a_patient_sync_sleeps_and_blocks_nobody) {
  enum { HOLD_MICROSECONDS = 200000 };
  pthread_t threads[2];
  sluice_stream *stream = rig[0].streams[0], *follower = rig[0].streams[1];
  hold(&rig[0], stream);
  /* The first meets whatever the wait has recorded, and the second nothing. */
  assert_ok(plugin->wait(follower, stream, 1));
  LAUNCH(&rig[0], follower, APPEND, word(pinned), 1);
  pthread_create(&threads[0], NULL, sync_patiently, stream);
  pthread_create(&threads[1], NULL, sync_patiently, follower);
  usleep(HOLD_MICROSECONDS);
  assert_ok(plugin->mark(stream, LAUNCH(&rig[0], stream, APPEND, word(rig[0].cells), 1)));
  assert_ok(plugin->poll(stream));
  let_go();
  for (int i = 0; i < 2; i++) {
    void *spent;
    pthread_join(threads[i], &spent);
    assert_in_range((uintptr_t)spent, 1, HOLD_MICROSECONDS * 1000 / 4);
  }
}

typedef struct token {
  sluice_stream *stream;
  uint64_t position;
} token;

/* Each kernel folds one cell into another, after the last kernel that touched either. */
TEST(random_graphs_give_the_serial_result) {
  need_host_memory();
  enum { USED = 12, STEPS = 2000 };
  const char *text = getenv("MODEL_SEED");
  unsigned seed = text ? strtoul(text, NULL, 10) : 0;
  uint64_t expected[USED];
  token last[USED] = {0};
  for (int i = 0; i < USED; i++)
    pinned[i] = expected[i] = i + 1;
  for (int step = 0; step < STEPS; step++) {
    rig_device *device = &rig[plugin->waits_across_devices ? rand_r(&seed) % DEVICES : 0];
    sluice_stream *stream = device->streams[rand_r(&seed) % STREAMS];
    int cells[2] = {rand_r(&seed) % USED, rand_r(&seed) % USED};
    for (int i = 0; i < 2; i++)
      if (last[cells[i]].stream && last[cells[i]].stream != stream)
        assert_ok(plugin->wait(stream, last[cells[i]].stream, last[cells[i]].position));
    token made = {stream,
                  LAUNCH(device, stream, MIX, word(&pinned[cells[0]]), word(&pinned[cells[1]]))};
    last[cells[0]] = last[cells[1]] = made;
    expected[cells[0]] = expected[cells[0]] * 31 + expected[cells[1]];

    int look = rand_r(&seed) % (16 * USED);
    if (look < USED && last[look].stream) {
      assert_ok(plugin->sync(last[look].stream, last[look].position, step % 2));
      assert_int_equal(pinned[look], expected[look]);
    } else if (look < 2 * USED) {
      assert_ok(plugin->poll(stream));
    }
  }
  for (int i = 0; i < USED; i++) {
    assert_ok(plugin->sync(last[i].stream, last[i].position, false));
    assert_int_equal(pinned[i], expected[i]);
  }
}

/* More than a driver has queues. Copies and kernels take turns, for different engines run them. */
TEST(a_chain_may_hop_between_many_streams) {
  enum { MANY = 40, STEPS = 400 };
  sluice_stream *streams[MANY];
  for (int i = 0; i < MANY; i++)
    assert_ok(plugin->stream_create(rig[0].device, SLUICE_STREAM_COMPUTE, &streams[i]));
  uint64_t expected = 0, *cells = rig[0].cells;
  token last = {0};
  for (int step = 0; step < STEPS; step++) {
    sluice_stream *stream = streams[step * 7 % MANY];
    if (last.stream)
      assert_ok(plugin->wait(stream, last.stream, last.position));
    copy_in(stream, &cells[step % CELLS], pinned, sizeof *pinned);
    LAUNCH(&rig[0], stream, APPEND, word(&cells[step % CELLS]), step);
    last = (token){stream, copy_out(stream, pinned, &cells[step % CELLS], sizeof *pinned)};
    expected = expected * 31 + step;
  }
  drain(last.stream);
  assert_int_equal(pinned[0], expected);
  for (int i = 0; i < MANY; i++)
    drain(streams[i]);
  for (int i = 0; i < MANY; i++)
    plugin->stream_destroy(streams[i]);
}

enum { TAKERS = 3, TURNS = 1500 };

/* Position n stores n, so a completion that comes early is seen. cmocka cannot fail from a thread.
 */
static void *take_turns(void *first) {
  sluice_stream *stream = rig[0].streams[0];
  for (uint64_t position = (uintptr_t)first; position <= TURNS; position += TAKERS) {
    while (stream->submitted != position - 1)
      usleep(1);
    LAUNCH(&rig[0], stream, WEIGH, word(pinned), position, 0, 0, 0, 0, 0, 0, 0);
    uint64_t asked = position - MIN(position - 1, position % 40);
    sluice_status status = position % 7 == 0   ? plugin->sync(stream, asked, position % 2)
                           : position % 7 == 1 ? plugin->mark(stream, asked)
                                               : plugin->poll(stream);
    uint64_t completed = stream->completed;
    if (status != SLUICE_OK || (position % 7 == 0 && completed < asked) ||
        *(volatile uint64_t *)pinned < completed || completed > stream->submitted)
      abort();
  }
  return NULL;
}

TEST(threads_take_turns_while_others_ask) {
  need_host_memory();
  pthread_t threads[TAKERS];
  for (uintptr_t i = 0; i < TAKERS; i++)
    pthread_create(&threads[i], NULL, take_turns, (void *)(i + 1));
  for (int i = 0; i < TAKERS; i++)
    pthread_join(threads[i], NULL);
  drain(rig[0].streams[0]);
  assert_int_equal(pinned[0], TURNS);
}

TEST_LIST(timeline_tests, RIG_TEST(a_long_stream_runs_in_order),
          RIG_TEST(a_wait_holds_back_what_follows),
          RIG_TEST(a_marked_position_does_not_wait_for_later_work),
          RIG_TEST(one_poll_finds_every_finished_mark),
          RIG_TEST(a_patient_sync_sleeps_and_blocks_nobody),
          RIG_TEST(random_graphs_give_the_serial_result),
          RIG_TEST(a_chain_may_hop_between_many_streams),
          RIG_TEST(threads_take_turns_while_others_ask));
