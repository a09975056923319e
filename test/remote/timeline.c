/* When rank 0 calls a position complete, given reports in an order that the test chooses. Between
 * real ranks the wrong order is too rare to rely on. No flow is started, so MPI is not either. */
#include "client/timeline.h"
#include "client/stream.h"
#include "wire/job.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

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

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_report_that_overtakes_another_servers_completes_nothing_after_the_wait)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
