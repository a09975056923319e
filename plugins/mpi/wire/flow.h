/* A flow carries a run of bytes between two ranks, in chunks of which a few are under way at once.
 * Flows on one tag match in order, so one may post only once the one before it is all posted. */
#ifndef MPI_WIRE_FLOW_H
#define MPI_WIRE_FLOW_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

enum { FLOW_CHUNK_BYTES = 2 << 20, FLOW_WINDOW = 4 };

typedef struct flow {
  char *memory;
  size_t bytes;
  int peer, tag;
  bool sends;
  size_t posted, moved; /* chunks */
  MPI_Request requests[FLOW_WINDOW];
} flow;

/* In all flows of this process. */
extern size_t flow_chunks_under_way;

static inline size_t flow_chunks(const flow *f) {
  return f->bytes / FLOW_CHUNK_BYTES + (f->bytes % FLOW_CHUNK_BYTES != 0);
}

static inline bool flow_is_posted(const flow *f) {
  return f->posted == flow_chunks(f);
}

static inline bool flow_is_over(const flow *f) {
  return f->moved == flow_chunks(f);
}

size_t flow_chunk_bytes(const flow *f, size_t chunk);

/* Starts the next chunk from or into `buffer`. The window has room. */
void flow_post(flow *f, char *buffer);
/* True if the oldest posted chunk has just ended. */
bool flow_test(flow *f);

/* Does both, straight from or into `memory`, as far as that goes without waiting. True if anything
 * has happened. */
bool flow_advance(flow *f);
/* The same, until it is over. */
void flow_finish(flow *f);

#endif
