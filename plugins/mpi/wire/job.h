/* This process as a rank of the MPI job. Only one thread at a time may be in the wire/ modules. */
#ifndef MPI_WIRE_JOB_H
#define MPI_WIRE_JOB_H

/* Set by job_join. */
extern int job_rank, job_ranks;

#define NEEDS_SERVERS                                                                              \
  "--remote needs at least two ranks, one for the program and one to serve devices: "              \
  "mpiexec -n 2 sluice run --remote -- PROGRAM"

/* Initialises MPI and compares versions. The caller has claimed the ticket. */
void job_join(void);
/* Returns once all ranks have called it. Rank 0 calls it first, which tells the servers to. */
void job_leave(void);

/* Prints a line and ends every rank, with status 1. */
_Noreturn void job_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, for something that `sender` should not have sent. */
_Noreturn void job_refuse(int sender, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The same, unless an MPI call that concerned `peer` has succeeded. */
void job_check(int result, int peer);

#endif
