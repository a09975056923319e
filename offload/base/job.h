/* This process's place in a parallel job, as the launcher's variables give it. MPI is not asked:
 * the program may not have initialised it yet, and the pair is not linked with it. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

typedef struct job {
  int rank, ranks;             /* 0 of 1 outside a job */
  int local_rank, local_ranks; /* on this machine; 0 of 1 if the launcher does not say */
  char name[96];               /* the same in all ranks; empty if the launcher gives none */
} job;

job job_read(void);

#endif
