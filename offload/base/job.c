#include "base/job.h"

#include "sluice/remote.h"
#include "support/heap.h"

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Slurm is last: under it, mpiexec's ranks inherit the variables of the daemon that srun started.
 * A batch script has SLURM_PROCID and SLURM_NTASKS too, so only a step's variables count. */
static const struct launcher {
  const char *rank, *ranks, *local_rank, *local_ranks, *machine, *name[2];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE", .name = {"PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", .name = {NULL}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE",
     .machine = "SLURM_NODEID", .name = {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

static const char *text_of(const char *variable) {
  const char *text = variable ? getenv(variable) : NULL;
  return text ? text : "";
}

/* Moves past a whole number. Negative if there is none. */
static int take_number(const char **at) {
  char *end;
  long number = strtol(*at, &end, 10);
  if (end == *at || number < 0 || number > INT_MAX)
    return -1;
  *at = end;
  return (int)number;
}

static bool is_blank(const char *text) {
  while (isspace((unsigned char)*text))
    text++;
  return !*text;
}

static int number_in(const char *variable) {
  const char *at = text_of(variable);
  int number = take_number(&at);
  return is_blank(at) ? number : -1;
}

/* One machine's count from a list such as "2(x3),1". */
static int count_on_machine(const char *at, int machine) {
  while (machine >= 0) {
    int count = take_number(&at), repeats = 1;
    if (strncmp(at, "(x", 2) == 0) {
      at += 2;
      repeats = take_number(&at);
      if (repeats < 1 || *at++ != ')')
        break;
    }
    if (machine < repeats)
      return count;
    machine -= repeats;
    if (*at++ != ',')
      break;
  }
  return -1;
}

static bool read_launcher(const struct launcher *launcher, job *found) {
  found->rank = number_in(launcher->rank);
  found->ranks = number_in(launcher->ranks);
  found->local_rank = number_in(launcher->local_rank);
  found->local_ranks = launcher->machine ? count_on_machine(text_of(launcher->local_ranks),
                                                            number_in(launcher->machine))
                                         : number_in(launcher->local_ranks);
  const char *step = text_of(launcher->name[1]);
  (void)snprintf(found->name, sizeof found->name, "%s%s%s", text_of(launcher->name[0]),
                 *step ? "." : "", step);
  return found->rank >= 0 && found->rank < found->ranks;
}

/* srun --mpi=pmi2 sets PMI_RANK and PMI_SIZE, and the rest only under Slurm's names. So a launcher
 * that says everything beats an earlier one that does not. */
job job_read(void) {
  job partial = {.ranks = 1, .local_ranks = 1}, found;
  if (getenv(SLUICE_REMOTE_VARIABLE)) /* no other rank runs the program */
    return partial;
  for (size_t i = 0; i < COUNT_OF(launchers); i++) {
    if (!read_launcher(&launchers[i], &found))
      continue;
    bool agrees =
        partial.ranks == 1 || (partial.rank == found.rank && partial.ranks == found.ranks);
    if (!agrees)
      break;
    if (found.local_rank >= 0 && found.local_rank < found.local_ranks)
      return found;
    partial = found;
    partial.local_rank = 0;
    partial.local_ranks = 1;
  }
  return partial;
}
