/* The plugins beside the runtime. Each is loaded only if somebody asks for it. Calls need the
 * registry's lock. */
#ifndef REGISTRY_PLUGINS_H
#define REGISTRY_PLUGINS_H

#include "sluice/plugin.h"

struct plugin {
  const char *name;
  uint16_t elf_machine;
  bool drives_gpus;

  bool tried;
  sluice_status status;       /* of loading and opening it */
  char *cause;                /* if that failed */
  const sluice_plugin *table; /* also if it has no driver */
  int device_count;
  bool is_bound; /* the process uses only the device at `bound_index` */
  int bound_index;
};

enum { PLUGINS = 3 };
extern struct plugin plugins[PLUGINS];

/* Remembers the outcome, and repeats it. */
sluice_status plugin_open(struct plugin *plugin);
/* The last step of that, for a table that has been loaded. */
sluice_status plugin_start(struct plugin *plugin, const sluice_plugin *table);

#endif
