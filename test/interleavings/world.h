/* What the search and the threads' operations share. The state of a run is all static data, and the
 * used parts of each thread's stack and heap. */
#ifndef WORLD_H
#define WORLD_H

#include "explore.h"

#include <stddef.h>

enum { MOST_THREADS = 6, MOST_BUFFERED = 8, MOST_LOCAL_BYTES = 256 };
enum { STACK_BYTES = 128 << 10, HEAP_BYTES = 64 << 10 };

typedef struct buffered_store {
  volatile void *address;
  uint64_t value, bytes;
} buffered_store;

typedef struct thread {
  char *stack_pointer;
  const int32_t *awaited;
  int32_t awaited_value;
  int32_t ended, awake; /* 0 or 1, to be awaited */
  const void *futex;
  int choices, chosen;
  size_t heap_used, buffered;
  buffered_store buffer[MOST_BUFFERED]; /* oldest first */
  void (*body)(void *);
  void *argument;
  char locals[MOST_LOCAL_BYTES];
} thread;

extern thread threads[MOST_THREADS], *self;
extern int thread_count;

/* Static data that can be written. Constants lie below it. */
extern char __data_start[], _end[];

/* Stacks and heaps, in the order of the threads. */
extern char *thread_memory;

static inline char *stack_top(const thread *owner) {
  return thread_memory + (owner - threads) * (STACK_BYTES + HEAP_BYTES) + STACK_BYTES;
}

static inline char *heap_of(const thread *owner) {
  return stack_top(owner);
}

/* For the search. */
bool thread_can_run(const thread *asked);
void thread_resume(thread *resumed);
void thread_write_oldest(thread *owner);
void thread_show(const thread *shown);

/* For a thread: writes out its buffer, as a fence does. */
void drain(void);

#endif
