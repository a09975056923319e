#ifndef REGISTRY_INFO_H
#define REGISTRY_INFO_H

#include "sluice/plugin.h"

/* One line on standard output. */
void info_print_device(const sluice_device_info *info);

#endif
