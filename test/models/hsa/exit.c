/* The real library is C++. Loading it registers the destructors of its static objects, which run at
 * exit however many references are left. */
#include "state.h"

#include <stdlib.h>

bool statics_are_destroyed;

static void destroy_statics(void) {
  statics_are_destroyed = true;
}

__attribute__((constructor)) static void construct_statics(void) {
  atexit(destroy_statics);
}
