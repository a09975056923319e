/* plugins/common/timeline.c and marks.c, as plugins/cuda/completion.c uses them. The driver has one
 * stream of work, and a second that only waits for it. */
#include "cuda/peers.h"
#include "cuda/stream.h"
#include "explore.h"

#include <stdlib.h>
#include <time.h>

static int queued, finished, waited_for; /* in positions */

struct CUevent_st {
  int covers;
  int users; /* threads inside a driver call on it */
};

static CUresult get_context(CUcontext *context) {
  *context = NULL;
  return CUDA_SUCCESS;
}

static CUresult create_event(CUevent *event, unsigned flags) {
  (void)flags;
  *event = calloc(1, sizeof **event);
  return CUDA_SUCCESS;
}

static CUresult record_event(CUevent event, CUstream stream) {
  (void)stream;
  explore_yield();
  REQUIRE(!event->users);
  event->covers = queued;
  return CUDA_SUCCESS;
}

/* Lets other threads run, none of which may record the event again. */
static int use_event(CUevent event, bool awaits) {
  event->users++;
  explore_await(&finished, awaits ? event->covers : 0);
  event->users--;
  return event->covers;
}

static CUresult query_event(CUevent event) {
  return use_event(event, false) <= finished ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult await_event(CUevent event) {
  use_event(event, true);
  return CUDA_SUCCESS;
}

static CUresult follow_event(CUstream stream, CUevent event, unsigned flags) {
  (void)stream, (void)flags;
  waited_for = use_event(event, false);
  return CUDA_SUCCESS;
}

cuda_driver cuda = {.CtxGetCurrent = get_context,
                    .EventCreate = create_event,
                    .EventRecord = record_event,
                    .EventQuery = query_event,
                    .EventSynchronize = await_event,
                    .StreamWaitEvent = follow_event};

/* Each spin is over after one round, and each nap is like the last. */
static _Thread_local time_t seconds;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  (void)clock;
  *time = (struct timespec){.tv_sec = seconds++};
  return 0;
}

int __wrap_nanosleep(void) {
  seconds = 0;
  return 0;
}

void timing_read(sluice_stream *base) {
  (void)base;
}

static sluice_device device;
static cuda_stream producer = {.device = &device}, consumer = {.device = &device};
static sluice_stream *const work = &producer.line.counters;

static void begin(void) {
  timeline_init(&producer.line);
  timeline_init(&consumer.line);
}

static void submit(void) {
  explore_yield();
  queued++;
  stream_advance(&producer);
}

static void finish_up_to(void *last) {
  while (finished < (intptr_t)last) {
    explore_await(&queued, finished + 1);
    finished++;
  }
}

static void check_completed(int least) {
  int completed = (int)timeline_completed(&producer.line);
  REQUIRE(least <= completed && completed <= finished);
}

static void await_first(void *unused) {
  (void)unused;
  REQUIRE(!stream_sync(work, 1, true));
  check_completed(1);
}

static void two_threads_wait(void) {
  begin();
  submit();
  pthread_t other = explore_start(await_first, NULL);
  explore_start(finish_up_to, (void *)2);
  submit();
  REQUIRE(!stream_sync(work, 2, explore_choose(2)));
  check_completed(2);
  pthread_join(other, NULL);
}

/* The third position never finishes. */
static void a_poll_finds_the_newest_finished_mark(void) {
  begin();
  for (int position = 1; position <= 3; position++) {
    submit();
    REQUIRE(!stream_mark(work, position));
  }
  pthread_t other = explore_start(await_first, NULL);
  explore_start(finish_up_to, (void *)2);
  explore_await(&finished, explore_choose(3));
  int finished_before = finished;
  REQUIRE(!stream_poll(work));
  check_completed(finished_before);
  pthread_join(other, NULL);
}

static void mark_first(void *unused) {
  (void)unused;
  REQUIRE(!stream_mark(work, 1));
}

static void submit_and_mark(void *unused) {
  (void)unused;
  submit();
  REQUIRE(!stream_mark(work, queued));
}

/* Staged data lands only if a poll finds its copy complete. That must be so as soon as a stream
 * that waited for the copy has gone on, whoever else was recording events meanwhile. */
static void a_poll_sees_what_another_stream_waited_for(void) {
  begin();
  submit();
  pthread_t marker = explore_start(mark_first, NULL);
  submit();
  pthread_t submitter = explore_start(submit_and_mark, NULL);
  if (explore_choose(2))
    REQUIRE(!stream_mark(work, 2));
  REQUIRE(!stream_wait(&consumer.line.counters, work, 2));
  REQUIRE(waited_for >= 2);
  pthread_join(marker, NULL);
  pthread_join(submitter, NULL);
  finished = waited_for;
  REQUIRE(!stream_poll(work));
  check_completed(2);
}

const scenario scenarios[] = {SCENARIO(two_threads_wait),
                              SCENARIO(a_poll_finds_the_newest_finished_mark),
                              SCENARIO(a_poll_sees_what_another_stream_waited_for),
                              {0}};
