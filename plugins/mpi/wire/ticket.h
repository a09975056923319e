/* A rank may initialise MPI once, but the program that it runs may be a script, fork, or never
 * offload at all. So the rank's processes share a ticket, and whoever claims it is the rank. It
 * also tells the supervisor how its child left the job.
 *
 * The ticket is one atomic word in a memory file, which descendants reach through /proc even if
 * their descriptors were closed. */
#ifndef MPI_WIRE_TICKET_H
#define MPI_WIRE_TICKET_H

#include <stdbool.h>

/* These two set errno if they fail. */

/* Makes the ticket, and names it in the environment. */
bool ticket_issue(void);
/* Opens the one that the environment names. */
bool ticket_find(void);

/* False if a process has claimed it before. */
bool ticket_claim(void);
/* The holder has left the job, or has said why it ends it. */
void ticket_return(void);
bool ticket_is_returned(void);

#endif
