#include "policy/ranking.h"

static bool precedes(const ranked *a, const ranked *b) {
  return a->key != b->key ? a->key < b->key : a->number < b->number;
}

void ranking_add(ranking *heap, ranked added) {
  VECTOR_RESERVE(heap, heap->count + 1);
  size_t hole = heap->count++;
  for (; hole && precedes(&added, &heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
    heap->items[hole] = heap->items[(hole - 1) / 2];
  heap->items[hole] = added;
}

ranked ranking_take(ranking *heap) {
  ranked first = heap->items[0], last = heap->items[--heap->count];
  size_t hole = 0;
  for (size_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
    child += child + 1 < heap->count && precedes(&heap->items[child + 1], &heap->items[child]);
    if (!precedes(&heap->items[child], &last))
      break;
    heap->items[hole] = heap->items[child];
  }
  heap->items[hole] = last;
  return first;
}
