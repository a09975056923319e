/* The events recorded on one stream, by position, and their device's pool of spare ones.
 *
 * A mark's event completes no earlier than its position. It may cover more: the position is read
 * before the event is recorded, and the submitter may get in between.
 *
 * A list's lock guards its ring and its marks' holders, and is taken before the pool's. Neither is
 * held across a driver call. Instead a thread holds a mark while it hands the event to the driver,
 * which keeps it from being recorded again. Recording it again afterwards is safe, for a stream's
 * wait keeps the record that it saw.
 */
#ifndef CUDA_MARKS_H
#define CUDA_MARKS_H

#include "cuda/driver.h"

typedef struct mark {
  CUevent event;
  uint64_t position;
  bool sleeps;      /* cuEventSynchronize sleeps on it; such an event costs the device more */
  unsigned holders; /* threads, and the list */
  struct mark *next_spare;
} mark;

typedef struct mark_pool {
  pthread_mutex_t lock;
  mark *spare[2]; /* indexed by `sleeps` */
} mark_pool;

typedef struct mark_list {
  pthread_mutex_t lock;
  mark_pool *pool;
  mark **ring; /* by rising position */
  size_t first, count, capacity;
  _Atomic uint64_t newest; /* the highest position ever listed */
} mark_list;

void mark_pool_init(mark_pool *pool);
/* `live` is false if the driver cannot be called any more. */
void mark_pool_destroy(mark_pool *pool, bool live);

void marks_init(mark_list *list, mark_pool *pool);
void marks_destroy(mark_list *list);

/* Records an event that covers `position`, and holds it. The stream's context is current. */
CUresult marks_record(mark_list *list, CUstream stream, uint64_t position, bool sleeps,
                      mark **held);

/* Holds the earliest mark that covers `position`. Null if there is none. */
mark *marks_hold_covering(mark_list *list, uint64_t position);

typedef enum mark_choice { MARK_OLDEST, MARK_NEWEST, MARK_MIDDLE } mark_choice;
/* Holds one of the marks before `position`. Null if there is none. */
mark *marks_hold_before(mark_list *list, uint64_t position, mark_choice choice);

void marks_release(mark_list *list, mark *held);

/* Drops the marks up to and including `position`. */
void marks_retire(mark_list *list, uint64_t position);

#endif
