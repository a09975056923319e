/* An unbounded queue of operations that reuses its entries. One thread at a time adds, and one at a
 * time takes. Adding publishes an entry through `next`; taking returns the one before it through
 * `taken`. So an entry stays intact until the next is taken. */
#ifndef CPU_QUEUE_H
#define CPU_QUEUE_H

#include "kernel.h"
#include "support/idle.h"

typedef struct cpu_token {
  struct cpu_stream *stream;
  uint64_t position;
} cpu_token;

/* The ends of an interval that an operation is to stamp. */
typedef struct stamps {
  sluice_interval *starts, *ends;
} stamps;

typedef struct operation {
  struct operation *_Atomic next;
  uint64_t position; /* for a wait, that of the operation it holds back */
  enum { OPERATION_WAIT, OPERATION_COPY, OPERATION_LAUNCH } kind;
  bool is_handed_off; /* a launch that does not count as short, whatever its length */
  union {
    cpu_token awaited;
    sluice_copy copy;
    cpu_launch launch;
  };
  stamps stamps;
  void **words;
  size_t word_room;
} operation;

typedef struct queue {
  operation *oldest, *newest, *spare;
  _Alignas(CACHE_LINE) operation *_Atomic taken;
} queue;

bool queue_init(queue *q);
void queue_free(queue *q);

/* The entry to fill before queue_add, with room for so many words. Null if memory has run out. */
operation *queue_reserve(queue *q, size_t words);
void queue_add(queue *q);

static inline operation *queue_peek(queue *q) {
  operation *taken = atomic_load_explicit(&q->taken, memory_order_relaxed);
  return atomic_load_explicit(&taken->next, memory_order_acquire);
}

/* What describes the operation, as opposed to the entry. */
enum { OPERATION_BYTES = offsetof(operation, words) - offsetof(operation, position) };

static inline void queue_take(queue *q, operation *peeked) {
  operation *finished = atomic_load_explicit(&q->taken, memory_order_relaxed);
  idle_begin(&finished->position, OPERATION_BYTES);
  idle_begin((void *)finished->words, finished->word_room * sizeof(void *));
  atomic_store_explicit(&q->taken, peeked, memory_order_release);
}

#endif
