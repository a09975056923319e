#ifndef MPI_GUARD_H
#define MPI_GUARD_H

/* The name of guard.c's `void (*)(void)`. If it is set, _exit(0) calls it first. */
#define GUARD_FAREWELL_SYMBOL "sluice_guard_farewell"

#endif
