/* A server is one thread, which takes in records, gives the local plugins what has become ready,
 * and reports what they have finished. It waits for nothing but a call's data and the call itself.
 */
#ifndef MPI_SERVER_SERVER_H
#define MPI_SERVER_SERVER_H

#include "sluice/status.h"

#include <stdbool.h>

/* Joins the job, and serves until rank 0 leaves it. */
void serve(void);

/* Tells rank 0 if a local plugin has failed, after which no work moves. Returns true if it has. */
bool server_fails(sluice_status status);

void calls_take(int sender, const void *whole);

#endif
