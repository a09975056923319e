#include "hsa/arguments.h"

#include "hsa/memory.h"
#include "support/idle.h"

#include <stdlib.h>
#include <sys/param.h>

/* A cache line of any of the GPUs, so that no running kernel has cached another's arguments. */
enum { ALIGNMENT = 128 };

typedef struct argument_chunk {
  void *memory;
  uint64_t last_position;
  STAILQ_ENTRY(argument_chunk) link;
} argument_chunk;

void argument_pool_init(argument_pool *pool, const gpu *owner) {
  *pool = (argument_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .gpu = owner};
  STAILQ_INIT(&pool->spare);
}

void argument_pool_destroy(argument_pool *pool) {
  for (argument_chunk *chunk = STAILQ_FIRST(&pool->spare), *next; chunk; chunk = next) {
    next = STAILQ_NEXT(chunk, link);
    memory_free(idle_end(chunk->memory, ARGUMENT_CHUNK_BYTES));
    free(chunk);
  }
}

void arguments_init(argument_arena *arena, argument_pool *pool) {
  *arena = (argument_arena){.pool = pool};
  STAILQ_INIT(&arena->chunks);
}

void arguments_destroy(argument_arena *arena) {
  pthread_mutex_lock(&arena->pool->lock);
  STAILQ_CONCAT(&arena->pool->spare, &arena->chunks);
  pthread_mutex_unlock(&arena->pool->lock);
}

/* Returns the finished chunks, and takes a spare one if there is any. */
static argument_chunk *exchange_chunks(argument_arena *arena, uint64_t completed) {
  argument_pool *pool = arena->pool;
  argument_chunk *chunk;
  pthread_mutex_lock(&pool->lock);
  while ((chunk = STAILQ_FIRST(&arena->chunks)) && chunk->last_position <= completed) {
    STAILQ_REMOVE_HEAD(&arena->chunks, link);
    STAILQ_INSERT_HEAD(&pool->spare, chunk, link);
    idle_begin(chunk->memory, ARGUMENT_CHUNK_BYTES);
  }
  if ((chunk = STAILQ_FIRST(&pool->spare)))
    STAILQ_REMOVE_HEAD(&pool->spare, link);
  pthread_mutex_unlock(&pool->lock);
  return chunk;
}

static sluice_status open_chunk(argument_arena *arena, uint64_t completed) {
  argument_chunk *chunk = exchange_chunks(arena, completed);
  if (!chunk) {
    if (!(chunk = calloc(1, sizeof *chunk)))
      return PLUGIN_NO_HOST_MEMORY();
    sluice_status status =
        memory_allocate_arguments(arena->pool->gpu, ARGUMENT_CHUNK_BYTES, &chunk->memory);
    if (status != SLUICE_OK) {
      free(chunk);
      return status;
    }
  }
  idle_end(chunk->memory, ARGUMENT_CHUNK_BYTES);
  STAILQ_INSERT_TAIL(&arena->chunks, chunk, link);
  arena->newest = chunk;
  arena->used = 0;
  return SLUICE_OK;
}

sluice_status arguments_take(argument_arena *arena, const timeline *line, size_t bytes,
                             void **taken) {
  uint64_t completed = timeline_completed(line);
  if (arena->newest && arena->newest->last_position <= completed)
    arena->used = 0;
  if (!arena->newest || bytes > ARGUMENT_CHUNK_BYTES - arena->used)
    SLUICE_TRY(open_chunk(arena, completed));
  *taken = (char *)arena->newest->memory + arena->used;
  arena->used += roundup(bytes, ALIGNMENT);
  arena->newest->last_position = timeline_submitted(line) + 1;
  return SLUICE_OK;
}
