/* Everything the runtime says to the user. */
#ifndef BASE_REPORT_H
#define BASE_REPORT_H

#include "sluice/status.h"

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Leaves the cause of a failure with the calling thread. An argument may be the previous cause. */
void note_failure(const char *format, ...) PRINTF_LIKE(1);
#define fail(status, ...) (note_failure(__VA_ARGS__), (status))
/* The same as a function, for plugins. */
sluice_status fail_with(sluice_status status, const char *format, ...) PRINTF_LIKE(2);
const char *failure_cause(void);

/* One line on standard error. */
void report(const char *format, ...) PRINTF_LIKE(1);
/* The same, and ends the process. If several threads fail, only the first is heard. */
_Noreturn void report_fatal(const char *format, ...) PRINTF_LIKE(1);

/* Short text by value, for use as an argument: report("%s", describe(x).text). */
typedef struct phrase {
  char text[512];
} phrase;

phrase phrase_of(const char *format, ...) PRINTF_LIKE(1);

#endif
