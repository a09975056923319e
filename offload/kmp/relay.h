/* A relay turns a call from any thread into a call on a thread of a team of several. It is a
 * detached task and its successor, so until that call has returned it holds its taskgroup. It holds
 * a lineage as well, and through that the barrier. */
#ifndef KMP_RELAY_H
#define KMP_RELAY_H

#include "kmp/lineage.h"

typedef void (*relay_function)(int32_t gtid, void *argument);

/* The running task descends from `held`, and has made no task with dependences. */
struct relay *relay_arm(int32_t gtid, struct lineage *held, relay_function function,
                        void *argument);
/* One of these is called once. The first leaves the call in a queue. */
void relay_fire(void *relay);
/* For a thread of the team. */
void relay_fire_here(void *relay);
/* Fulfilling it fires the relay too. */
void *relay_event(const struct relay *relay);

#endif
