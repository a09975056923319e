/* Holds back a producer whose target tasks may be waiting for the event of a detached task.
 *
 * Another thread may be about to fulfil that event, or the producer itself may do so later. Nothing
 * tells the two apart. So the producer waits only while its tasks keep completing, or for a limited
 * time if none does. After that it may run twice as far ahead. */
#ifndef KMP_PATIENCE_H
#define KMP_PATIENCE_H

#include "kmp/frame.h"

void wait_with_patience(int32_t gtid, struct frame *frame);

#endif
