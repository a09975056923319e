/* A mark is a driver's event or signal that completes no earlier than one position of a stream.
 * Each stream lists its marks by position, and each device pools the spare ones.
 *
 * Whoever hands a mark to the driver holds it for as long as the driver needs it unchanged. The
 * list is a holder too, and the last holder returns the mark to its pool. A new holder starts from
 * the list, under its lock, so the count never rises from zero. A list's lock is taken before a
 * pool's, and neither is held across a driver call. */
#ifndef COMMON_MARKS_H
#define COMMON_MARKS_H

#include "sluice/plugin.h"

typedef struct mark {
  uint64_t handle; /* the driver's */
  uint64_t position;
  struct mark_pool *pool;
  _Atomic unsigned holders;
  struct mark *next_spare;
} mark;

typedef struct mark_pool {
  pthread_mutex_t lock;
  mark *spare;
} mark_pool;

typedef struct mark_list {
  pthread_mutex_t lock;
  mark **ring; /* by rising position */
  size_t first, count, capacity;
  _Atomic uint64_t newest; /* the highest position ever listed */
} mark_list;

void mark_pool_init(mark_pool *pool);
/* Calls `destroy` on each handle, unless it is null. */
void mark_pool_destroy(mark_pool *pool, void (*destroy)(uint64_t handle));

/* Holds a spare mark, or a new one whose handle is 0. Null if the host is out of memory. */
mark *mark_take(mark_pool *pool);
void mark_release(mark *held);

void marks_init(mark_list *list);
void marks_destroy(mark_list *list);

/* Lists a mark, unless a later one is there. It must not finish before any that is listed, or a
 * search would miss it. False if the host is out of memory. */
bool marks_append(mark_list *list, mark *held);

/* Holds the earliest mark that covers `position`. Null if there is none. */
mark *marks_hold_covering(mark_list *list, uint64_t position);

typedef enum mark_choice { MARK_OLDEST, MARK_NEWEST, MARK_MIDDLE } mark_choice;
/* Holds one of the marks before `position`. Null if there is none. */
mark *marks_hold_before(mark_list *list, uint64_t position, mark_choice choice);

/* Drops the marks up to and including `position`. */
void marks_retire(mark_list *list, uint64_t position);

#endif
