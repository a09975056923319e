/* The runtime, as seen from the plugin that this library is linked into. */
#ifndef COMMON_HOST_H
#define COMMON_HOST_H

#include "sluice/plugin.h"

/* The plugin's open function sets it, before anything else. */
extern const sluice_host *plugin_host;

/* The plugin itself. */
extern const sluice_plugin sluice_plugin_table;

/* Leaves a message with the calling thread. Its value is `status`. */
#define PLUGIN_FAIL(status, ...) (plugin_host->fail((status), __VA_ARGS__), (status))

#define PLUGIN_NO_HOST_MEMORY() PLUGIN_FAIL(SLUICE_NO_MEMORY, "the host is out of memory")

#endif
