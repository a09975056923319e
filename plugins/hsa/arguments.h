/* Host memory that the device reads when a position runs: kernel arguments and small uploads.
 *
 * A stream carves it from chunks, and a chunk is free again when its last position has completed.
 * An arena belongs to its stream's submitter. The pool's lock is a leaf. */
#ifndef HSA_ARGUMENTS_H
#define HSA_ARGUMENTS_H

#include "common/timeline.h"
#include "hsa/agents.h"

#include <sys/queue.h>

enum { ARGUMENT_CHUNK_BYTES = 256 << 10 };

typedef STAILQ_HEAD(, argument_chunk) argument_chunks;

typedef struct argument_pool {
  pthread_mutex_t lock;
  const gpu *gpu;
  argument_chunks spare;
} argument_pool;

typedef struct argument_arena {
  argument_pool *pool;
  argument_chunks chunks; /* oldest first */
  struct argument_chunk *newest;
  size_t used; /* of the newest */
} argument_arena;

void argument_pool_init(argument_pool *pool, const gpu *owner);
void argument_pool_destroy(argument_pool *pool);

void arguments_init(argument_arena *arena, argument_pool *pool);
void arguments_destroy(argument_arena *arena);

/* At most a chunk, which stays unchanged until the next position of `line` has completed. */
sluice_status arguments_take(argument_arena *arena, const timeline *line, size_t bytes,
                             void **taken);

#endif
