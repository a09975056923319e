/* The runtime's side of the plugin interface, for tests. */
#ifndef TEST_PLUGINS_HOST_H
#define TEST_PLUGINS_HOST_H

#include "sluice/plugin.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Tests may change its settings. */
extern sluice_host test_host;

/* The calling thread's latest message. */
const char *last_failure(void);
void forget_failure(void);

#define assert_ok(call) check_status((call), SLUICE_OK, NULL, __FILE__, __LINE__)
/* It must return `status`, and leave a message that contains `words`. */
#define assert_fails(call, status, words)                                                          \
  (forget_failure(), check_status((call), (status), (words), __FILE__, __LINE__))
void check_status(sluice_status got, sluice_status wanted, const char *words, const char *file,
                  int line);

#endif
