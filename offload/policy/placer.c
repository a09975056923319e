#include "policy/placer.h"

#include <sys/param.h>

_Static_assert((int)ROLE_COMPUTE == SLUICE_KERNELS && (int)ROLE_COPY_IN == SLUICE_COPIES_IN &&
                   (int)ROLE_COPY_OUT == SLUICE_COPIES_OUT,
               "roles need no conversion");

enum { FORECAST_LENGTH = 256 };

/* When a lane's latest tasks are expected to end. */
struct forecast {
  uint64_t count;
  struct expectation {
    uint64_t first_position, end_ns;
  } ring[FORECAST_LENGTH];
};

struct question {
  sluice_choice choice;
  const lane_request *request;
  struct forecast *forecasts;
  uint64_t ready_ns; /* when the predecessors are expected to have ended */
};

static uint64_t backlog_of(const struct stream *stream) {
  return stream ? stream->reserved -
                      atomic_load_explicit(&stream->native->completed, memory_order_relaxed)
                : 0;
}

static uint64_t backlog(const sluice_choice *choice, unsigned lane) {
  const lane_request *request = ((const struct question *)choice)->request;
  return lane < choice->stream_count ? backlog_of(request->device->lanes[request->role][lane]) : 0;
}

int lane_to_follow(const struct device *device, enum stream_role role,
                   const token_set *predecessors) {
  int chained = chained_lane(device, role, predecessors);
  if (chained >= 0)
    return chained;
  struct stream *const *lanes = device->lanes[role];
  uint64_t least = UINT64_MAX;
  for (unsigned lane = 0; lane < device->lane_count && least; lane++)
    least = MIN(least, backlog_of(lanes[lane]));
  /* A GPU's backlog includes work that has finished unnoticed, so only differences count there. */
  uint64_t most = least + (device->info.copies_use_cores ? least : 1);
  TOKENS_FOREACH (predecessor, predecessors)
    for (unsigned lane = 0; lane < device->lane_count && least; lane++)
      if (lanes[lane] == predecessor->stream && backlog_of(lanes[lane]) <= most)
        return (int)lane;
  return -1;
}

static struct forecast *forecast_of(const struct question *asked, unsigned role, unsigned lane) {
  return &asked->forecasts[role * asked->choice.stream_count + lane];
}

/* The later of `earliest` and the expected end of the position. */
static uint64_t expected_end(const struct forecast *forecast, uint64_t position,
                             uint64_t earliest) {
  for (uint64_t back = 1; back <= MIN(forecast->count, FORECAST_LENGTH); back++) {
    const struct expectation *task = &forecast->ring[(forecast->count - back) % FORECAST_LENGTH];
    if (task->end_ns <= earliest || task->first_position <= position)
      return MAX(earliest, task->end_ns);
  }
  return earliest;
}

static uint64_t expected_ready(const struct question *asked) {
  const lane_request *request = asked->request;
  uint64_t ready = request->now_ns;
  TOKENS_FOREACH (predecessor, request->predecessors)
    for (unsigned role = 0; role < STREAM_ROLES && !token_done(*predecessor); role++)
      for (unsigned lane = 0; lane < asked->choice.stream_count; lane++)
        if (request->device->lanes[role][lane] == predecessor->stream)
          ready = expected_end(forecast_of(asked, role, lane), predecessor->position, ready);
  return ready;
}

static uint64_t delay_ns(const sluice_choice *choice, unsigned lane) {
  const struct question *asked = (const struct question *)choice;
  if (!asked->forecasts)
    return 0;
  uint64_t now = asked->request->now_ns, start = asked->ready_ns, queued = backlog(choice, lane);
  if (queued) /* then it is not free now, even if the forecast says so */
    start =
        expected_end(forecast_of(asked, choice->role, lane), UINT64_MAX, MAX(start, now + queued));
  return start - now;
}

static void expect(const struct question *asked, unsigned lane) {
  const lane_request *request = asked->request;
  const struct stream *stream = request->device->lanes[request->role][lane];
  struct expectation added = {stream ? stream->reserved + 1 : 1,
                              request->now_ns + delay_ns(&asked->choice, lane) +
                                  request->expected_ns};
  struct forecast *forecast = forecast_of(asked, request->role, lane);
  forecast->ring[forecast->count++ % FORECAST_LENGTH] = added;
}

unsigned placer_choose(placer *books, const lane_request *request) {
  unsigned count = request->device->lane_count;
  struct question asked = {
      .choice = {.role = (sluice_role)request->role,
                 .stream_count = count,
                 .chained = lane_to_follow(request->device, request->role, request->predecessors),
                 .home = request->thread % count,
                 .turn = books->turns[request->role]++,
                 .seed = settings.seed,
                 .backlog = backlog,
                 .delay_ns = delay_ns},
      .request = request};
  if (request->policy->measures) {
    if (!books->forecasts)
      books->forecasts = heap_zeroed(sizeof *books->forecasts * STREAM_ROLES * count);
    asked.forecasts = books->forecasts;
    asked.ready_ns = expected_ready(&asked);
    uint64_t path_end = asked.ready_ns + request->remaining_ns;
    asked.choice.critical = request->remaining_ns && path_end >= books->horizon_ns;
    books->horizon_ns = MAX(books->horizon_ns, path_end);
  }
  unsigned lane = request->policy->choose_stream(&asked.choice) % count;
  if (asked.forecasts)
    expect(&asked, lane);
  return lane;
}

void placer_free(placer *books) {
  free(books->forecasts);
}
