/* When rank 0 calls a position complete, given reports in an order that the test chooses. Between
 * real ranks the wrong order is too rare to rely on. MPI is a mock. */
#include "client/timeline.h"
#include "client/stream.h"
#include "wire/job.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int receives;
static bool sends_end;

int MPI_Isend(const void *from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm world,
              MPI_Request *request) {
  (void)from, (void)count, (void)type, (void)peer, (void)tag, (void)world, (void)request;
  return MPI_SUCCESS;
}

int MPI_Irecv(void *to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm world,
              MPI_Request *request) {
  (void)to, (void)count, (void)type, (void)peer, (void)tag, (void)world, (void)request;
  receives++;
  return MPI_SUCCESS;
}

int MPI_Test(MPI_Request *request, int *ended, MPI_Status *status) {
  (void)request, (void)status;
  *ended = sends_end && !receives;
  return MPI_SUCCESS;
}

static void report(const remote_stream *s, uint64_t completed) {
  streams_take_progress(s->at.rank,
                        &(progress_record){.stream = s->at.handle, .completed = completed});
  while (streams_advance()) {
  }
}

static void submit_after(remote_stream *s, remote_stream *other, uint64_t position) {
  duty *due = timeline_add(s, &s->waits);
  due->awaited.stream = other;
  due->awaited.position = position;
  timeline_submit(s);
}

/* The first server's message may hold data for host memory, which the last token promises too. */
static void a_report_that_overtakes_another_servers_completes_nothing_after_the_wait(void **state) {
  (void)state;
  job_ranks = 4;
  streams_start();
  remote_stream *first = timeline_create(1), *second = timeline_create(2),
                *third = timeline_create(3);
  timeline_submit(first);
  timeline_submit(first);
  timeline_submit(second);
  submit_after(second, first, 2);
  timeline_submit(second);
  submit_after(third, second, 3);

  report(third, 1);
  report(second, 3);
  report(first, 1);
  assert_int_equal(first->counters.completed, 1);
  assert_int_equal(second->counters.completed, 1);
  assert_int_equal(third->counters.completed, 0);

  report(first, 2);
  assert_int_equal(second->counters.completed, 3);
  assert_int_equal(third->counters.completed, 1);
  assert_false(streams_are_busy());
}

static void add_flow(remote_stream *s, bool sends) {
  static char mapped[64];
  timeline_add(s, &s->flows)->copy.data = (flow){mapped, sizeof mapped, .sends = sends};
}

static void check_receive_follows_send(remote_stream *in, remote_stream *out) {
  receives = 0;
  sends_end = false;
  add_flow(in, true);
  timeline_submit(in);
  add_flow(out, false);
  if (in == out)
    timeline_submit(out);
  else
    submit_after(out, in, 1);
  report(in, 1);
  assert_int_equal(receives, 0);
  sends_end = true;
  report(in, 1);
  assert_int_equal(receives, 1);
}

static void no_receive_is_posted_into_memory_that_is_being_sent(void **state) {
  (void)state;
  remote_stream *both = timeline_create(1);
  check_receive_follows_send(both, both);
  free(STAILQ_FIRST(&both->flows));
  STAILQ_INIT(&both->flows);
  check_receive_follows_send(timeline_create(1), timeline_create(1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_report_that_overtakes_another_servers_completes_nothing_after_the_wait),
      cmocka_unit_test(no_receive_is_posted_into_memory_that_is_being_sent)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
