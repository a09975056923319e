/* plugins/cpu/crew.c. Each part must run once, and be over when the job's owner returns. */
#include "cpu/crew.h"
#include "explore.h"

enum { MOST_PARTS = 3 };
enum part_state { UNTOUCHED, RUNNING, DONE };

static void run_part(void *argument, int part) {
  enum part_state *states = argument;
  REQUIRE(states[part] == UNTOUCHED);
  states[part] = RUNNING;
  explore_yield();
  states[part] = DONE;
}

static void share(int parts, int threads) {
  enum part_state states[MOST_PARTS] = {UNTOUCHED};
  crew_share(parts, threads, run_part, states);
  for (int part = 0; part < parts; part++)
    REQUIRE(states[part] == DONE);
}

static void delegate(void *unused) {
  (void)unused;
  enum part_state state = UNTOUCHED;
  REQUIRE(crew_delegate(run_part, &state) && state == DONE);
}

static void two_workers_share_a_job(void) {
  share(3, 3);
  REQUIRE(crew_spare_processors() == 3);
}

/* The second job lies where the first did. */
static void a_worker_goes_from_job_to_job(void) {
  share(2, 2);
  share(2, 2);
  delegate(NULL);
}

static void two_owners_want_one_worker(void) {
  pthread_t other = explore_start(delegate, NULL);
  share(2, 2);
  pthread_join(other, NULL);
}

static void stop(void *unused) {
  (void)unused;
  crew_stop();
}

static void workers_are_stopped_at_any_time(void) {
  pthread_t other = explore_start(stop, NULL);
  share(2, 2);
  delegate(NULL);
  pthread_join(other, NULL);
}

const scenario scenarios[] = {SCENARIO(two_workers_share_a_job),
                              SCENARIO(a_worker_goes_from_job_to_job),
                              SCENARIO(two_owners_want_one_worker),
                              SCENARIO(workers_are_stopped_at_any_time),
                              {0}};
