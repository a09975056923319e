#include "cuda/marks.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 }; /* a power of two */

void mark_pool_init(mark_pool *pool) {
  *pool = (mark_pool){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
}

void mark_pool_destroy(mark_pool *pool, bool live) {
  for (int sleeps = 0; sleeps < 2; sleeps++)
    for (mark *spare = pool->spare[sleeps], *next; spare; spare = next) {
      next = spare->next_spare;
      if (live)
        cuda.EventDestroy(spare->event);
      free(spare);
    }
  pthread_mutex_destroy(&pool->lock);
}

void marks_init(mark_list *list, mark_pool *pool) {
  *list = (mark_list){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .pool = pool};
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

static mark *hold(mark_list *list, size_t index) {
  mark *held = *slot(list, index);
  held->holders++;
  return held;
}

static void let_go(mark_list *list, mark *held) {
  if (--held->holders)
    return;
  mark_pool *pool = list->pool;
  pthread_mutex_lock(&pool->lock);
  held->next_spare = pool->spare[held->sleeps];
  pool->spare[held->sleeps] = held;
  pthread_mutex_unlock(&pool->lock);
}

static CUresult take_spare(mark_pool *pool, bool sleeps, mark **taken) {
  pthread_mutex_lock(&pool->lock);
  mark *spare = pool->spare[sleeps];
  if (spare)
    pool->spare[sleeps] = spare->next_spare;
  pthread_mutex_unlock(&pool->lock);

  if (!spare) {
    if (!(spare = calloc(1, sizeof *spare)))
      return CUDA_ERROR_OUT_OF_MEMORY;
    spare->sleeps = sleeps;
    CUresult result = cuda.EventCreate(&spare->event, CU_EVENT_DISABLE_TIMING |
                                                          (sleeps ? CU_EVENT_BLOCKING_SYNC : 0));
    if (result != CUDA_SUCCESS) {
      free(spare);
      return result;
    }
  }
  spare->holders = 1;
  *taken = spare;
  return CUDA_SUCCESS;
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

static CUresult append(mark_list *list, mark *recorded) {
  /* Another thread has listed a mark meanwhile that answers for this position too. */
  if (recorded->position <= atomic_load_explicit(&list->newest, memory_order_relaxed))
    return CUDA_SUCCESS;
  if (!make_room(list))
    return CUDA_ERROR_OUT_OF_MEMORY;
  *slot(list, list->count++) = recorded;
  recorded->holders++;
  atomic_store_explicit(&list->newest, recorded->position, memory_order_release);
  return CUDA_SUCCESS;
}

CUresult marks_record(mark_list *list, CUstream stream, uint64_t position, bool sleeps,
                      mark **held) {
  mark *taken;
  CUresult result = take_spare(list->pool, sleeps, &taken);
  if (result != CUDA_SUCCESS)
    return result;
  taken->position = position;
  result = cuda.EventRecord(taken->event, stream);

  pthread_mutex_lock(&list->lock);
  if (result == CUDA_SUCCESS)
    result = append(list, taken);
  if (result == CUDA_SUCCESS)
    *held = taken;
  else
    let_go(list, taken);
  pthread_mutex_unlock(&list->lock);
  return result;
}

mark *marks_hold_covering(mark_list *list, uint64_t position) {
  if (atomic_load_explicit(&list->newest, memory_order_acquire) < position)
    return NULL;
  pthread_mutex_lock(&list->lock);
  size_t index = count_before(list, position);
  mark *held = index < list->count ? hold(list, index) : NULL;
  pthread_mutex_unlock(&list->lock);
  return held;
}

mark *marks_hold_before(mark_list *list, uint64_t position, mark_choice choice) {
  pthread_mutex_lock(&list->lock);
  size_t count = count_before(list, position);
  mark *held = NULL;
  if (count)
    held = hold(list, choice == MARK_OLDEST ? 0 : choice == MARK_NEWEST ? count - 1 : count / 2);
  pthread_mutex_unlock(&list->lock);
  return held;
}

void marks_release(mark_list *list, mark *held) {
  pthread_mutex_lock(&list->lock);
  let_go(list, held);
  pthread_mutex_unlock(&list->lock);
}

static void retire(mark_list *list, uint64_t position) {
  for (; list->count && (*slot(list, 0))->position <= position; list->first++, list->count--)
    let_go(list, *slot(list, 0));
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
