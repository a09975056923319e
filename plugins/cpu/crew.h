/* The worker threads that all CPU devices share for long kernels and large copies. */
#ifndef CPU_CREW_H
#define CPU_CREW_H

#include "device.h"

/* A thread brackets long work with these, so that no more threads run than there are processors. */
void crew_begin_long_work(void);
void crew_end_long_work(void);
int crew_spare_processors(void);

/* Calls body(argument, part) for each part in [0, parts), on the caller and on as many as
 * `threads` - 1 workers. Returns by how many nanoseconds one thread would have taken longer. */
int64_t crew_share(int parts, int threads, void (*body)(void *, int), void *argument);

/* Calls body(argument, 0) on a worker and waits for it. False if no thread could be started. */
bool crew_delegate(void (*body)(void *, int), void *argument);

/* Joins the idle workers. They restart when needed. */
void crew_stop(void);
/* In the child of a fork. */
void crew_forget_threads(void);

#endif
