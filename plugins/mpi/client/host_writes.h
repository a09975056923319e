/* The host memory that unfinished copies from remote devices will write. Ranges that overlap are
 * merged until the last of them ends, so an answer errs towards an overlap. No range is empty. */
#ifndef MPI_CLIENT_HOST_WRITES_H
#define MPI_CLIENT_HOST_WRITES_H

#include <stddef.h>
#include <stdint.h>

typedef struct host_write {
  const char *begin;
  size_t bytes;
  const void *lane; /* writes of one lane land in order; null if it belongs to none */
  uint64_t ring_at; /* if it has a lane */
} host_write;

/* Null if nothing overlaps. Otherwise a write whose lane is null, unless all that overlap share it:
 * then it is the latest of them. */
const host_write *host_writes_overlapping(const void *begin, size_t bytes);
void host_writes_add(host_write added);
void host_writes_remove(const void *begin, size_t bytes);

#endif
