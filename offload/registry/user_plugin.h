/* The plugin that SLUICE_PLUGIN names. It is asked about each image before those of Sluice. Calls
 * need the registry's lock. */
#ifndef REGISTRY_USER_PLUGIN_H
#define REGISTRY_USER_PLUGIN_H

#include "registry/plugins.h"

/* Null if none is named. It is open; one that cannot be opened ends the program, whose work would
 * otherwise go to devices that the user did not ask for. */
struct plugin *user_plugin(void);

/* Whether there is one, and some device of it can run the image. */
bool user_plugin_takes(const sluice_image *image);

#endif
