/* Preloaded into the program of a remote job, to catch the calls that would break the job. */
#include "guard.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define SAME_AS(other) EXPORTED __attribute__((noreturn, alias(#other)))

EXPORTED void (*sluice_guard_farewell)(void);

/* The launcher takes a rank that ends without MPI_Finalize for a failure. With any other status
 * that is what it is. */
static _Noreturn void exit_at_once(int status) {
  if (status == 0 && sluice_guard_farewell)
    sluice_guard_farewell();
  for (;;)
    syscall(SYS_exit_group, status);
}

SAME_AS(exit_at_once) void _exit(int status);
SAME_AS(exit_at_once) void _Exit(int status);

/* It would wait for ranks that are servers. */
static _Noreturn void refuse_mpi(void) {
  fputs("sluice: the program calls MPI_Init, but under --remote only rank 0 runs it and the other "
        "ranks serve devices; start an MPI program without --remote\n",
        stderr);
  fflush(stdout);
  exit_at_once(EXIT_FAILURE);
}

SAME_AS(refuse_mpi) void MPI_Init(void);
SAME_AS(refuse_mpi) void MPI_Init_thread(void);
SAME_AS(refuse_mpi) void mpi_init_(void);
SAME_AS(refuse_mpi) void mpi_init_thread_(void);
SAME_AS(refuse_mpi) void mpi_init_f08_(void);
SAME_AS(refuse_mpi) void mpi_init_thread_f08_(void);
