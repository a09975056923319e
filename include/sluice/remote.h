/* How the runtime and the two halves of plugins/mpi find each other. */
#ifndef SLUICE_REMOTE_H
#define SLUICE_REMOTE_H

#include "sluice/plugin.h"

/* Set for the program of `sluice run --remote`. Its value is plugin-mpi.so's business. */
#define SLUICE_REMOTE_VARIABLE "SLUICE_REMOTE_TICKET"

/* plugin-mpi.so exports one table for each local plugin, with the servers' devices of that kind.
 * Null if there is no such plugin. */
const sluice_plugin *sluice_remote_plugin(const char *name);

/* The runtime exports these for `sluice-remote`. */

/* Asks the launcher's variables, not MPI. 0 of 1 outside a job. */
void sluice_place_in_job(int *rank, int *ranks);
/* Opens a local plugin with this process's settings. Those that it lacks come from `programs`,
 * whose other members are not used. */
sluice_status sluice_lend_plugin(const char *name, const sluice_host *programs,
                                 const sluice_plugin **table, int *device_count);
/* What the calling thread's last failure left with sluice_host.fail. */
const char *sluice_failure_cause(void);

#endif
