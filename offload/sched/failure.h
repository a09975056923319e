/* Failures of deferred work. Its construct has long returned, so there is nobody to hand a status
 * to, and successors must not go on: the program ends, with the thread's failure cause. */
#ifndef SCHED_FAILURE_H
#define SCHED_FAILURE_H

#include "base/source.h"

struct device;

_Noreturn void construct_failed(const construct *failed);
/* A driver reports an error in whichever call comes next, so the message names all that may have
 * caused it. `noticed_in` may be null. */
_Noreturn void device_failed(struct device *device, const construct *noticed_in);

#endif
