/* Host memory for the runtime's own bookkeeping. Without it no dependence can be honoured and no
 * fallback is sound, so running out ends the program instead of returning a status. */
#ifndef SUPPORT_HEAP_H
#define SUPPORT_HEAP_H

#include <stdint.h>
#include <stdlib.h>

/* Defined by whoever links this code. */
_Noreturn void heap_exhausted(void);

static inline void *heap_checked(void *memory) {
  if (__builtin_expect(!memory, 0))
    heap_exhausted();
  return memory;
}

static inline void *heap_zeroed(size_t bytes) {
  return heap_checked(calloc(1, bytes));
}

/* A growing array. All zero is empty. Setting `count` to 0 keeps the memory for the next use. */
#define VECTOR(type)                                                                               \
  struct {                                                                                         \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                          \
    size_t count, capacity;                                                                        \
  }

static inline void *vector_grow_(void *items, size_t *capacity, size_t wanted, size_t item_bytes) {
  *capacity = 2 * wanted + 8;
  return heap_checked(reallocarray(items, *capacity, item_bytes));
}

/* NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers */
#define VECTOR_RESERVE(v, wanted)                                                                  \
  (void)(__builtin_expect((wanted) > (v)->capacity, 0) &&                                          \
         ((v)->items = vector_grow_((v)->items, &(v)->capacity, (wanted), sizeof *(v)->items)))

/* An empty vector may have no array, and C allows no arithmetic on a null pointer. */
#define VECTOR_AT(v, index)                                                                        \
  ((__typeof__(*(v)->items) *)((uintptr_t)(v)->items + (index) * sizeof *(v)->items))
/* NOLINTEND(bugprone-sizeof-expression) */
#define VECTOR_END(v) VECTOR_AT(v, (v)->count)

/* The address of a new, uninitialised last item. */
#define VECTOR_PUSH(v) (VECTOR_RESERVE(v, (v)->count + 1), &(v)->items[(v)->count++])

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define VECTOR_FOREACH(item, v)                                                                    \
  for (__typeof__(*(v)->items) *item = (v)->items; item != VECTOR_END(v); item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
