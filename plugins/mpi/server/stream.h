/* A server's side of the job's streams. */
#ifndef MPI_SERVER_STREAM_H
#define MPI_SERVER_STREAM_H

#include <stdbool.h>
#include <stdint.h>

/* These check a record and queue it. */
void streams_take_new(int sender, const void *whole);
void streams_take_wait(int sender, const void *whole);
void streams_take_copy(int sender, const void *whole);
void streams_take_launch(int sender, const void *whole);
void streams_take_mark(int sender, const void *whole);
void streams_take_progress(int sender, const void *whole);

void streams_destroy(uint32_t number);

/* Submits what can be, and reports what has ended. True if anything has happened. */
bool streams_advance(void);

#endif
