/* Makes sure that the right libomp stands behind the front. */
#ifndef STUBS_BACKING_H
#define STUBS_BACKING_H

/* For the front's constructor. Returns that library, restarts the program with it, or ends the
 * program with a message. */
void *backing_settle(char **argv);

#endif
