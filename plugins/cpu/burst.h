/* Where a short kernel that is not tiny should run. Alone, it is best run in place. In a long burst
 * of them the streams' threads do better, for they run side by side and beside their submitter. */
#ifndef CPU_BURST_H
#define CPU_BURST_H

#include <stdbool.h>

bool burst_hands_off(float expected_ns);
/* Some thread waits for the device. */
void burst_note_wait(void);

#endif
