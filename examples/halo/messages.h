/* MPI messages as the work of detached tasks. Each call starts a message and returns at once. The
 * event is fulfilled when the buffer may be used again. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include <omp.h>

/* Initialises MPI. Until messages_end, the program itself must not call MPI while tasks run. */
void messages_begin(int *rank, int *ranks);
/* Every task has completed. MPI stays initialised. */
void messages_end(void);

void message_send(const double *values, int count, int to, int tag, omp_event_handle_t event);
void message_receive(double *values, int count, int from, int tag, omp_event_handle_t event);

#endif
