/* An example of a scheduling policy. It uses two streams of each kind however many there are, and
 * issues the shortest kernel first.
 *
 *   cc -shared -fPIC $(pkg-config --cflags sluice) two_streams.c -o two_streams.so
 *   sluice run --policy ./two_streams.so -- ./solver
 *
 * Whatever a policy answers, the runtime keeps the program's dependences. */
#include <sluice/policy.h>

enum { STREAMS = 2 };

static unsigned choose_stream(const sluice_choice *choice) {
  /* Behind a predecessor on its own stream, the dependence costs nothing. */
  if (choice->chained >= 0)
    return choice->chained;
  unsigned best = 0;
  for (unsigned stream = 1; stream < STREAMS && stream < choice->stream_count; stream++)
    if (choice->backlog(choice, stream) < choice->backlog(choice, best))
      best = stream;
  return best;
}

/* The highest priority goes first. */
static int64_t priority(const sluice_task *task) {
  return -(int64_t)task->expected_ns;
}

const sluice_policy sluice_policy_table = {
    .abi = SLUICE_POLICY_ABI,
    .name = "two-streams",
    .choose_stream = choose_stream,
    .priority = priority,
    .gather_ns = 100000, /* without a batch of tasks, there would be nothing to order */
    .measures = true,    /* expected_ns comes from the device's clock */
};
