#ifndef KMP_HOST_TASK_H
#define KMP_HOST_TASK_H

#include "kmp/frame.h"

/* Null if the task is unmanaged. */
struct frame *host_task_frame(const kmp_task *task);
/* Call as a task is submitted, for until then the compiler may set its destructor. */
void host_task_seal(kmp_task *task);

#endif
