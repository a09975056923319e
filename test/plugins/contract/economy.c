/* How little a plugin asks of its driver, as the driver's model counts it. */
#include "rig.h"

typedef struct tally {
  uint64_t records, orders, waits, polls, creations;
} tally;

static tally since(tally start) {
  return (tally){counted("record") - start.records, counted("order") - start.orders,
                 counted("wait") - start.waits, counted("poll") - start.polls,
                 counted("create") - start.creations};
}

static tally so_far(void) {
  return since((tally){0});
}

static uint64_t step(sluice_stream *stream) {
  return LAUNCH(&rig[0], stream, APPEND, word(rig[0].cells), 1);
}

TEST(a_chain_is_marked_now_and_then) {
  enum { LENGTH = 640 };
  sluice_stream *stream = rig[0].streams[0];
  tally start = so_far();
  for (int i = 0; i < LENGTH; i++)
    step(stream);
  tally spent = since(start);
  assert_in_range(spent.records, LENGTH / 64, LENGTH / 16);
  assert_int_equal(spent.orders + spent.waits + spent.polls, 0);

  /* So an old position has an answer that does not wait for the newest work. */
  hold(&rig[0], stream);
  start = so_far();
  assert_ok(plugin->sync(stream, LENGTH / 2, false));
  assert_int_equal(since(start).records, 0);
}

TEST(repeated_and_satisfied_waits_are_free) {
  sluice_stream *producer = rig[0].streams[0], *consumer = rig[0].streams[1];
  step(producer);
  drain(producer);
  hold(&rig[0], producer);
  step(producer);
  tally start = so_far();
  assert_ok(plugin->wait(consumer, producer, 1));
  assert_int_equal(since(start).orders + since(start).records, 0);
  for (int round = 0; round < 4; round++) {
    assert_ok(plugin->wait(consumer, producer, 3 - round % 2));
    assert_ok(plugin->mark(producer, 3));
    step(consumer);
  }
  assert_int_equal(since(start).orders, 1);
  assert_int_equal(since(start).records, 1);
}

TEST(a_poll_asks_little) {
  sluice_stream *stream = rig[0].streams[0];
  hold(&rig[0], stream);
  tally start = so_far();
  assert_ok(plugin->poll(stream));
  assert_int_equal(since(start).polls, 0);
  for (int i = 0; i < 50; i++)
    assert_ok(plugin->mark(stream, step(stream)));
  assert_ok(plugin->poll(stream));
  assert_in_range(since(start).polls, 0, 1);
}

TEST(a_blocking_launch_is_one_wait) {
  tally start = so_far();
  for (int i = 0; i < 100; i++) {
    step(rig[0].blocking);
    drain(rig[0].blocking);
  }
  tally spent = since(start);
  assert_int_equal(spent.waits + spent.polls, 100);
  /* HSA can wait for nothing but a signal. */
  assert_int_equal(spent.records, plugin_is("hsa") ? 100 : 0);
}

TEST(the_steady_state_creates_nothing) {
  sluice_stream **streams = rig[0].streams;
  for (int round = 0; round < 4; round++) {
    tally start = so_far();
    for (int i = 0; i < 100; i++) {
      uint64_t position = LAUNCH(&rig[0], streams[i % 2], REDUCE, word(rig[0].cells));
      assert_ok(plugin->wait(streams[1 - i % 2], streams[i % 2], position));
      copy_in(streams[1 - i % 2], rig[0].cells, pinned, sizeof *pinned);
    }
    drain(streams[0]);
    drain(streams[1]);
    if (round > 0)
      assert_int_equal(since(start).creations, 0);
  }
}

TEST_LIST(economy_tests, RIG_TEST(a_chain_is_marked_now_and_then),
          RIG_TEST(repeated_and_satisfied_waits_are_free), RIG_TEST(a_poll_asks_little),
          RIG_TEST(a_blocking_launch_is_one_wait), RIG_TEST(the_steady_state_creates_nothing));
