#include "common/host.h"

const sluice_host *plugin_host;
