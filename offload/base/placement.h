/* Where the runtime's threads run: near their device, and inside the process's processors. */
#ifndef BASE_PLACEMENT_H
#define BASE_PLACEMENT_H

#include "base/report.h"

int placement_processor_count(void);
/* An empty or unknown address means anywhere in the process. */
void placement_bind(const char *pci_address);
/* "processors 0-15, NUMA nodes 0" */
phrase placement_describe(const char *pci_address);

#endif
