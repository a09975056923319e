#include "common/marks.h"

#include "support/idle.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 }; /* a power of two */

void mark_pool_init(mark_pool *pool) {
  *pool = (mark_pool){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
}

void mark_pool_destroy(mark_pool *pool, void (*destroy)(uint64_t handle)) {
  for (mark *spare = pool->spare, *next; idle_end(spare, sizeof *spare); spare = next) {
    next = spare->next_spare;
    if (destroy && spare->handle)
      destroy(spare->handle);
    free(spare);
  }
  pthread_mutex_destroy(&pool->lock);
}

mark *mark_take(mark_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  mark *taken = idle_end(pool->spare, sizeof *taken);
  if (taken)
    pool->spare = taken->next_spare;
  pthread_mutex_unlock(&pool->lock);
  if (!taken && !(taken = calloc(1, sizeof *taken)))
    return NULL;
  taken->pool = pool;
  atomic_store_explicit(&taken->holders, 1, memory_order_relaxed);
  return taken;
}

void mark_release(mark *held) {
  if (atomic_fetch_sub(&held->holders, 1) > 1)
    return;
  mark_pool *pool = held->pool;
  pthread_mutex_lock(&pool->lock);
  held->next_spare = pool->spare;
  pool->spare = held;
  idle_begin(held, sizeof *held);
  pthread_mutex_unlock(&pool->lock);
}

static mark *hold(mark *listed) {
  atomic_fetch_add(&listed->holders, 1);
  return listed;
}

void marks_init(mark_list *list) {
  *list = (mark_list){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
}

static mark **slot(const mark_list *list, size_t index) {
  return &list->ring[(list->first + index) & (list->capacity - 1)];
}

static size_t count_before(const mark_list *list, uint64_t position) {
  size_t low = 0, high = list->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if ((*slot(list, middle))->position < position)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool make_room(mark_list *list) {
  if (list->count < list->capacity)
    return true;
  size_t capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
  mark **ring = calloc(capacity, sizeof *ring);
  if (!ring)
    return false;
  for (size_t i = 0; i < list->count; i++)
    ring[i] = *slot(list, i);
  free(list->ring);
  list->ring = ring;
  list->first = 0;
  list->capacity = capacity;
  return true;
}

bool marks_append(mark_list *list, mark *held) {
  pthread_mutex_lock(&list->lock);
  bool needed = held->position > atomic_load_explicit(&list->newest, memory_order_relaxed);
  bool listed = needed && make_room(list);
  if (listed) {
    *slot(list, list->count++) = hold(held);
    atomic_store_explicit(&list->newest, held->position, memory_order_release);
  }
  pthread_mutex_unlock(&list->lock);
  return listed || !needed;
}

mark *marks_hold_covering(mark_list *list, uint64_t position) {
  if (atomic_load_explicit(&list->newest, memory_order_acquire) < position)
    return NULL;
  pthread_mutex_lock(&list->lock);
  size_t index = count_before(list, position);
  mark *held = index < list->count ? hold(*slot(list, index)) : NULL;
  pthread_mutex_unlock(&list->lock);
  return held;
}

mark *marks_hold_before(mark_list *list, uint64_t position, mark_choice choice) {
  pthread_mutex_lock(&list->lock);
  size_t count = count_before(list, position);
  size_t index = choice == MARK_OLDEST ? 0 : choice == MARK_NEWEST ? count - 1 : count / 2;
  mark *held = count ? hold(*slot(list, index)) : NULL;
  pthread_mutex_unlock(&list->lock);
  return held;
}

static void retire(mark_list *list, uint64_t position) {
  for (; list->count && (*slot(list, 0))->position <= position; list->first++, list->count--)
    mark_release(*slot(list, 0));
}

void marks_retire(mark_list *list, uint64_t position) {
  pthread_mutex_lock(&list->lock);
  retire(list, position);
  pthread_mutex_unlock(&list->lock);
}

void marks_destroy(mark_list *list) {
  retire(list, UINT64_MAX);
  free(list->ring);
  pthread_mutex_destroy(&list->lock);
}
