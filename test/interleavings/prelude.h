/* Comes before all explored code. */
#ifndef PRELUDE_H
#define PRELUDE_H

#ifndef __clang__
#pragma GCC diagnostic ignored                                                                     \
    "-Wtsan" /* ThreadSanitizer does not know fences; operations.c does */
#endif

#define _Thread_local __attribute__((section("thread_locals")))
#define tls_model(model) unused

/* To linger is only to look again, and the search delays the first look for as long as it likes. */
#define wakeup_linger wakeup_linger_for_real
#include "support/wakeup.h"
#undef wakeup_linger
#define wakeup_linger(round) ((void)(round), false)

#endif
