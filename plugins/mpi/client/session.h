/* Rank 0's time in the job, and who keeps its messages moving.
 *
 * Protocol. One lock covers MPI and everything in client/, except that a stream's two counters are
 * also read without it. Nothing else is taken under it.
 *
 * Messages move only while a thread polls. A thread that waits becomes the driver and polls for
 * all; others that wait meanwhile sleep until it has news. While nobody waits, the courier thread
 * polls between naps, and sleeps for good soon after the last work has ended. */
#ifndef MPI_CLIENT_SESSION_H
#define MPI_CLIENT_SESSION_H

#include "common/host.h"

/* Joins the job, the first time. */
sluice_status session_open(void);

/* Takes the lock, unless the job has failed or this process is no longer in it. */
SLUICE_MUST_CHECK sluice_status session_enter(void);
void session_exit(void);

/* Joins the courier. It starts again when there is work. */
void session_stop_courier(void);
/* A library that has a module loaded may still offload while the process exits. */
void session_count_modules(int change);

/* The rest needs the lock. */

/* Takes in what has come, without waiting. */
void session_poll(void);
/* There is new work, and the caller will not wait for it. */
void session_hand_over(void);
/* Something that others may be waiting for has happened without a message. */
void session_announce(void);
/* Sends what has gathered, and returns once `has_happened` or the job has failed. */
SLUICE_MUST_CHECK sluice_status session_await(bool (*has_happened)(const void *), const void *what);

#endif
