/* For the models' own tests. A scene is a few calls to a model, in a process of its own. */
#ifndef MODEL_SCENES_H
#define MODEL_SCENES_H

#include "sluice/plugin.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A scene exits with this if what it builds on fails. */
enum { BROKEN = 99 };

typedef void scene(void);

/* The test defines it. It runs before each scene, with two devices. */
void open_driver(void);

/* The first device image of the program that is the test's one argument. */
sluice_image scenes_image(int argc, char **argv);

typedef struct misuse {
  scene *commit;
  const char *words; /* of the message that must stop it */
} misuse;
void expect_all_stopped(const misuse *cases, size_t count);

/* The scene exits with what it saw, 0 to 2. Returns the set of those values, over many seeds. */
unsigned values_seen(scene *played);

#endif
