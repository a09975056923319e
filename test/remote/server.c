/* A server's queues, with a mock plugin and a mock MPI whose delays the test chooses. */
#include "server/server.h"
#include "server/queue.h"
#include "server/stream.h"
#include "wire/job.h"
#include "wire/mail.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { RANKS = 4 };

static sluice_status failure;
static int messages_to[RANKS], tests_until_sent;
static uint64_t room; /* for unfinished launches */
static sluice_stream native;

bool server_fails(sluice_status status) {
  failure = status;
  return status;
}

int MPI_Isend(const void *from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm world,
              MPI_Request *request) {
  (void)from, (void)count, (void)type, (void)tag, (void)world, (void)request;
  messages_to[peer]++;
  return MPI_SUCCESS;
}

int MPI_Test(MPI_Request *request, int *ended, MPI_Status *status) {
  (void)request, (void)status;
  *ended = --tests_until_sent <= 0;
  return MPI_SUCCESS;
}

static sluice_status create(sluice_device *device, sluice_stream_kind kind, sluice_stream **made) {
  (void)device, (void)kind;
  *made = &native;
  return SLUICE_OK;
}

static sluice_status launch(sluice_stream *stream, const sluice_launch *what) {
  (void)what;
  if (stream->submitted - stream->completed >= room)
    return SLUICE_NO_MEMORY;
  stream->submitted++;
  return SLUICE_OK;
}

static sluice_status mark(sluice_stream *stream, uint64_t position) {
  (void)stream, (void)position;
  return SLUICE_OK;
}

static sluice_status poll_idly(sluice_stream *stream) {
  (void)stream;
  return SLUICE_OK;
}

static sluice_status finish(sluice_stream *stream, uint64_t position, bool patient) {
  (void)patient;
  stream->completed = position;
  return SLUICE_OK;
}

static const sluice_plugin plugin = {
    .stream_create = create, .launch = launch, .mark = mark, .poll = poll_idly, .sync = finish};
static served_device device = {&plugin, .is_in_host_memory = true};

static void order_launches(int count) {
  for (int i = 0; i < count; i++)
    streams_take_launch(0, &(launch_record){{RECORD_LAUNCH, sizeof(launch_record)}, .kernel = 1});
}

static void complete(uint64_t position) {
  native.completed = position;
  streams_advance();
  mail_send_all();
}

static void a_device_closes_after_a_send_whose_completion_lags(void **state) {
  (void)state;
  transfers_take_pull(2, &(pull_record){.bytes = 8});
  transfers_advance_pulls();
  assert_int_equal(flow_chunks_under_way, 1);
  tests_until_sent = 3;
  assert_int_equal(transfers_release_device(&device), SLUICE_OK);
  assert_int_equal(flow_chunks_under_way, 0);
}

static void listeners_hear_of_their_positions_in_whatever_order_they_asked(void **state) {
  (void)state;
  messages_to[2] = 0;
  room = 3;
  order_launches(3);
  streams_take_mark(0, &(mark_record){.listener = 2, .position = 3});
  streams_take_mark(0, &(mark_record){.listener = 3, .position = 1});
  streams_take_mark(0, &(mark_record){.listener = 3, .position = 2});
  for (int position = 0; position <= 3; position++) {
    complete(position);
    assert_int_equal(messages_to[2], position == 3);
    assert_int_equal(messages_to[3], position < 2 ? position : 2);
  }
}

static void a_launch_that_lacks_memory_fails_only_if_no_work_holds_any(void **state) {
  (void)state;
  uint64_t before = native.submitted;
  room = 2;
  order_launches(5);
  streams_advance();
  assert_int_equal(failure, SLUICE_OK);
  assert_int_equal(native.submitted, before + 5);
  room = 0;
  order_launches(1);
  streams_advance();
  assert_int_equal(failure, SLUICE_NO_MEMORY);
}

int main(void) {
  job_rank = 1;
  job_ranks = RANKS;
  mail_start();
  object_add((object){OBJECT_DEVICE, .device = &device});
  object_add((object){OBJECT_KERNEL, .device = &device});
  streams_take_new(0, &(new_stream_record){0});
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_device_closes_after_a_send_whose_completion_lags),
      cmocka_unit_test(listeners_hear_of_their_positions_in_whatever_order_they_asked),
      cmocka_unit_test(a_launch_that_lacks_memory_fails_only_if_no_work_holds_any)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
