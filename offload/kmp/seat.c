#include "kmp/seat.h"

#include "base/lock.h"
#include "kmp/bridge.h"

_Thread_local struct seat *own_seat;

void team_init(struct team *team) {
  *team = (struct team){.lock = LOCK_INITIALIZER};
  STAILQ_INIT(&team->errands);
}

void seat_take(struct seat *seat, struct team *team) {
  *seat = (struct seat){.place = (uintptr_t)&seat->root, .team = team};
  while (!atomic_compare_exchange_weak(&team->seats, &seat->next, seat)) {
  }
  own_seat = seat;
}

static bool admits(uintptr_t place, const struct errand *errand) {
  return (place & AT_BARRIER) || lineage_descends(errand->parent, (void *)(place & ~WAITING));
}

bool seat_may_run(const struct team *team, const struct errand *errand) {
  return own_seat && own_seat->team == team && !(running_frame && running_frame->alone) &&
         admits(seat_place(), errand);
}

void team_post(struct team *team, struct errands *errands) {
  STAILQ_CONCAT(&team->errands, errands);
  team->posted = !STAILQ_EMPTY(&team->errands);
}

/* With the team's lock. */
static struct errand *first_admitted(struct team *team, uintptr_t place) {
  struct errand *errand;
  STAILQ_FOREACH (errand, &team->errands, link)
    if (admits(place, errand))
      break;
  return errand;
}

/* One at a time, for libomp may run the successor right here. */
static void run_errands(uintptr_t place) {
  struct team *team = own_seat->team;
  lock(&team->lock);
  for (struct errand *errand; (errand = first_admitted(team, place));) {
    STAILQ_REMOVE(&team->errands, errand, errand, link);
    team->posted = !STAILQ_EMPTY(&team->errands);
    unlock(&team->lock);
    llvm.fulfill_event(errand->event);
    lock(&team->lock);
  }
  own_seat->has_declined = team->posted;
  unlock(&team->lock);
}

/* The place of a waiting thread that could run an errand, or 0. */
static uintptr_t find_taker(struct team *team) {
  uintptr_t taker = 0;
  lock(&team->lock);
  for (struct seat *seat = team->seats; seat && !taker; seat = seat->next) {
    uintptr_t place = seat->place;
    taker = (place & WAITING) && first_admitted(team, place) ? place : 0;
  }
  unlock(&team->lock);
  return taker;
}

struct offer {
  kmp_task task;
  struct lineage *held;
  unsigned refusals;
};

static _Thread_local struct offer *being_queued;
static _Thread_local bool is_fulfilling;

static int32_t consider_offer(int32_t gtid, kmp_task *task);

/* False if the queue is full. */
static bool make_offer(int32_t gtid, struct lineage *held, unsigned refusals) {
  struct offer *offer = (struct offer *)bridge_task(gtid, 0, sizeof *offer, consider_offer);
  offer->held = held;
  offer->refusals = refusals;
  lineage_hold(held);
  being_queued = offer;
  llvm.task(&nowhere, gtid, &offer->task);
  bool queued = being_queued;
  being_queued = NULL;
  return queued;
}

static void look_from_queue(int32_t gtid, struct lineage *held, unsigned refusals) {
  enum { REFUSALS_BEFORE_NAP = 16, NAP_MICROSECONDS = 50, MOST_REFUSALS = 1024 };
  /* An implicit task that runs others outside the front's waits is in a barrier, such as a
   * reduction's. */
  bool is_in_barrier = seat_place() == (uintptr_t)&own_seat->root && !is_fulfilling;
  run_errands(is_in_barrier ? AT_BARRIER : seat_place());
  uintptr_t taker = own_seat->has_declined ? find_taker(own_seat->team) : 0;
  if (!taker)
    return;
  /* Unless the offer is stolen, this thread gets it back at once. A taker that never comes is in a
   * task that the front has not wrapped; it can steal the successor itself afterwards. */
  if (refusals == MOST_REFUSALS || !make_offer(gtid, held, refusals + 1))
    run_errands(taker);
  else if (refusals < REFUSALS_BEFORE_NAP)
    sched_yield();
  else
    usleep(NAP_MICROSECONDS);
}

void seat_look_from_queue(int32_t gtid, struct lineage *held) {
  look_from_queue(gtid, held, 0);
}

/* libomp needs a tied task to be running if it has discarded the offer, hence the shell. */
static int32_t consider_offer(int32_t gtid, kmp_task *task) {
  struct offer *offer = (struct offer *)task;
  bool was_queued = offer != being_queued;
  being_queued = NULL;
  if (was_queued) {
    kmp_task *shell = bridge_begin_shell(gtid, sizeof *shell);
    look_from_queue(gtid, offer->held, offer->refusals);
    bridge_end_shell(gtid, shell);
  }
  lineage_drop(offer->held);
  return 0;
}

void seat_look(int32_t gtid) {
  struct seat *seat = own_seat;
  if (seat_place() & WAITING)
    run_errands(seat_place());
  else if (seat_place() == (uintptr_t)&seat->root && seat->has_declined)
    seat->has_declined = !make_offer(gtid, &seat->root, 0);
}

/* On a thread of the task's team, libomp runs the relay right here. */
void front_fulfill_event(void *event) {
  bool was_fulfilling = is_fulfilling;
  is_fulfilling = true;
  llvm.fulfill_event(event);
  is_fulfilling = was_fulfilling;
  if (running_frame && running_frame->lineage.parent && own_seat->has_declined)
    seat_look(llvm.thread(&nowhere));
}
