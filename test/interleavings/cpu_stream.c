/* plugins/cpu/stream.c and queue.c. Each kernel checks that it runs once, after what it must
 * follow.
 */
#include "cpu/kernel.h"
#include "cpu/stream.h"
#include "explore.h"

#include <limits.h>

enum length { SHORT, LONG, LENGTHS };
static const sluice_kernel kernels[] = {
    [SHORT] = {.ns_per_trip = 1}, [LONG] = {.ns_per_trip = 1e9F}};

/* Kernels are numbered from 1, and each follows the one before. */
static uintptr_t started, finished;
static int last_that_may_finish = INT_MAX;

void kernel_run(const cpu_launch *launch) {
  uintptr_t number = (uintptr_t)launch->words[1];
  REQUIRE(started == number - 1 && finished == number - 1);
  started = number;
  explore_await(&last_that_may_finish, (int)number);
  REQUIRE((uintptr_t)launch->words[1] == number);
  finished = number;
}

void memory_copy(const sluice_copy *copy) {
  (void)copy;
  explore_fail("no scenario copies");
}

static sluice_device device;

static sluice_stream *new_stream(void) {
  sluice_stream *made;
  REQUIRE(!stream_create(&device, SLUICE_STREAM_COMPUTE, &made));
  return made;
}

static void launch(sluice_stream *stream, uintptr_t number, enum length length) {
  void *argument = (void *)number;
  sluice_launch described = {
      .kernel = (sluice_kernel *)&kernels[length], .argument_count = 1, .bases = &argument};
  REQUIRE(!stream_launch(stream, &described));
}

static void await(sluice_stream *stream, uint64_t position, uintptr_t number, bool patient) {
  REQUIRE(!stream_sync(stream, position, patient));
  REQUIRE(finished >= number);
}

/* Without help from a thread that waits, the stream's own thread must get there. */
static void work_completes_unasked(void) {
  sluice_stream *stream = new_stream();
  for (uintptr_t number = 1; number <= 3; number++)
    launch(stream, number, explore_choose(LENGTHS));
  explore_await(&stream->completed, 3);
  REQUIRE(finished == 3);
}

static void await_first(void *stream) {
  await(stream, 1, 1, true);
  last_that_may_finish = 2;
}

/* The thread that waits for the first must not be kept for the second. */
static void two_threads_wait_for_different_positions(void) {
  last_that_may_finish = 1;
  sluice_stream *stream = new_stream();
  launch(stream, 1, LONG);
  launch(stream, 2, LONG);
  pthread_t other = explore_start(await_first, stream);
  await(stream, 2, 2, explore_choose(2));
  pthread_join(other, NULL);
}

static void submit_second(void *argument) {
  sluice_stream *stream = argument;
  explore_await(&stream->submitted, 1);
  launch(stream, 2, explore_choose(LENGTHS));
}

static void submitters_take_turns(void) {
  sluice_stream *stream = new_stream();
  explore_start(submit_second, stream);
  launch(stream, 1, explore_choose(LENGTHS));
  explore_await(&stream->completed, 2);
}

static sluice_stream *first, *second;

static void launch_on_two_streams(enum length second_length) {
  first = new_stream();
  second = new_stream();
  launch(first, 1, LONG);
  REQUIRE(!stream_wait(second, first, 1));
  launch(second, 2, second_length);
}

static void a_stream_waits_for_another(void) {
  launch_on_two_streams(explore_choose(LENGTHS));
  explore_await(&second->completed, 1);
}

/* The second stream's thread may still be asleep on the first. */
static void an_awaited_stream_is_destroyed(void) {
  launch_on_two_streams(LONG);
  explore_await(&first->completed, 1);
  await(second, 1, 2, false);
  stream_destroy(first);
}

static void the_thread_restarts_after_a_pause(void) {
  sluice_stream *stream = new_stream();
  launch(stream, 1, LONG);
  await(stream, 1, 1, false);
  streams_stop_threads(&device);
  launch(stream, 2, LONG);
  await(stream, 2, 2, true);
}

const scenario scenarios[] = {SCENARIO(work_completes_unasked),
                              SCENARIO(two_threads_wait_for_different_positions),
                              SCENARIO(submitters_take_turns),
                              SCENARIO(a_stream_waits_for_another),
                              SCENARIO(an_awaited_stream_is_destroyed),
                              SCENARIO(the_thread_restarts_after_a_pause),
                              {0}};
