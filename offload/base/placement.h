/* Keeps the runtime's threads and pinned memory near their device, within the process's limits. */
#ifndef BASE_PLACEMENT_H
#define BASE_PLACEMENT_H

#include "base/report.h"

#include <stdbool.h>

int placement_processor_count(void);
/* An empty or unknown address means anywhere in the process. */
void placement_bind(const char *pci_address);
/* Asks that the pages which this thread gets next come from the device's NUMA node, unless the user
 * has set a memory policy. If it returns true, end the preference afterwards. */
bool placement_prefer_memory(const char *pci_address);
void placement_end_preference(void);
/* Of the processors in the smallest part of the machine that holds both the device and one of the
 * process's, how many are not the process's. */
int placement_distance(const char *pci_address);
/* "processors 0-15, NUMA nodes 0, pinned memory on node 0" */
phrase placement_describe(const char *pci_address);

#endif
