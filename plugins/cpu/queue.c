#include "queue.h"

#include <stdlib.h>

bool queue_init(queue *q) {
  operation *first = calloc(1, sizeof *first);
  *q = (queue){.oldest = first, .newest = first, .taken = first};
  return first != NULL;
}

static void free_entries(operation *entry) {
  for (operation *next; entry; entry = next) {
    next = entry->next;
    free((void *)entry->words);
    free(entry);
  }
}

void queue_free(queue *q) {
  free_entries(q->oldest);
  free_entries(q->spare);
}

operation *queue_reserve(queue *q, size_t words) {
  if (!q->spare && q->oldest != atomic_load_explicit(&q->taken, memory_order_acquire)) {
    q->spare = q->oldest;
    q->oldest = atomic_load_explicit(&q->oldest->next, memory_order_relaxed);
    atomic_store_explicit(&q->spare->next, NULL, memory_order_relaxed);
  }
  if (!q->spare && !(q->spare = calloc(1, sizeof *q->spare)))
    return NULL;
  operation *entry = q->spare;
  idle_end(&entry->position, OPERATION_BYTES);
  idle_end((void *)entry->words, entry->word_room * sizeof(void *));
  if (entry->word_room < words) {
    void **larger = (void **)realloc((void *)entry->words, words * sizeof *larger);
    if (!larger)
      return NULL;
    entry->words = larger;
    entry->word_room = words;
  }
  return entry;
}

void queue_add(queue *q) {
  atomic_store_explicit(&q->newest->next, q->spare, memory_order_release);
  q->newest = q->spare;
  q->spare = NULL;
}
