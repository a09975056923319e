/* Keeps the program's idle OpenMP threads from taking processors that kernels need. */
#ifndef CPU_SPINNERS_H
#define CPU_SPINNERS_H

#include "device.h"

/* Does nothing if the process has no libomp, or one that waits in another way. */
SLUICE_MUST_CHECK sluice_status spinners_take_over(void);

/* The plugin's own threads bracket long work with these. */
void spinners_begin_work(void);
void spinners_end_work(void);
/* The caller has run out of work, or is about to release a host task. */
void spinners_wake_one(void);

/* In the child of a fork. */
void spinners_forget(void);

#endif
