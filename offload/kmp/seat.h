/* Hands work to a thread that may run a given task's children.
 *
 * A task that becomes ready goes on top of the queue of the thread that made it so. A thread that
 * waits inside a task may run only that task's descendants, and of its own queue it sees only the
 * top. So a host task that a gate let through on any other thread would hide what that thread is
 * waiting for. A gate is therefore an errand, which a thread of the team runs only if it may run
 * the successor. Other errands stay posted. A thread looks at them whenever it starts to wait, or
 * returns to a wait. One that is waiting already is reached by an offer, an untied task to steal.
 *
 * Protocol. A seat is written by its thread alone. The team's lock covers its errands and bells,
 * and is not held in a call to libomp. One side changes `posted` and then reads each `place`, the
 * other sets WAITING in its place and then reads `posted`, all sequentially consistent. So a
 * waiting thread sees a new errand, or gets an offer. */
#ifndef KMP_SEAT_H
#define KMP_SEAT_H

#include "kmp/frame.h"

#include <pthread.h>
#include <sys/queue.h>

struct errand {
  struct lineage *parent; /* of the task that it lets through */
  void *event;            /* to fulfil */
  STAILQ_ENTRY(errand) link;
};

STAILQ_HEAD(errands, errand);

/* On the stack of the thread that forks it. */
struct team {
  atomic_bool posted; /* whether there are errands */
  _Atomic(struct seat *) seats;
  pthread_mutex_t lock;
  struct errands errands;
};

/* A thread in a team of several. It outlasts the implicit task, for the region's last barrier runs
 * tasks too. */
struct seat {
  atomic_uintptr_t place; /* the lineage of the running task or AT_BARRIER, and WAITING */
  struct team *team;
  struct seat *next;
  struct lineage root;
  bool has_declined; /* it has left errands, and must not leave for a wait that the front misses */
};

enum { WAITING = 1, AT_BARRIER = 2 };

/* In the innermost team of several. */
extern _Thread_local struct seat *own_seat;

void team_init(struct team *team);
void seat_take(struct seat *seat, struct team *team);

/* Whether this thread may fulfil the errand right now. */
bool seat_may_run(const struct team *team, const struct errand *errand);
/* With the team's lock. Then call seat_look_from_queue. */
void team_post(struct team *team, struct errands *errands);
/* For the function of a relay, which holds `held`. */
void seat_look_from_queue(int32_t gtid, struct lineage *held);
void seat_look(int32_t gtid);

/* The rest is for threads in a team of several. */

static inline uintptr_t seat_place(void) {
  return atomic_load_explicit(&own_seat->place, memory_order_relaxed);
}

/* Returns the place to move back to. */
static inline uintptr_t seat_leave_for(uintptr_t busy_place) {
  uintptr_t left = seat_place();
  atomic_store_explicit(&own_seat->place, busy_place, memory_order_relaxed);
  return left;
}

static inline void seat_move(int32_t gtid, uintptr_t place) {
  struct seat *seat = own_seat;
  if (place & WAITING)
    atomic_store(&seat->place, place);
  else
    atomic_store_explicit(&seat->place, place, memory_order_relaxed);
  if (__builtin_expect(atomic_load(&seat->team->posted), 0))
    seat_look(gtid);
}

/* Around each call in which libomp may run other tasks. The frame may be null. */

static inline void seat_begin_wait(int32_t gtid, struct frame *frame) {
  if (frame && !frame->alone)
    seat_move(gtid, (uintptr_t)frame_lineage(frame) | WAITING);
}

static inline void seat_end_wait(int32_t gtid, struct frame *frame) {
  if (frame && !frame->alone)
    seat_move(gtid, (uintptr_t)frame_lineage(frame));
}

#endif
