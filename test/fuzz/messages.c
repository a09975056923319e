/* Stands in for offload/base/report.c, which would bring the rest of the runtime with it. Every
 * message is formatted, so that the sanitizers see its arguments, and none is printed. */
#include "base/report.h"
#include "support/heap.h"

#include <stdarg.h>
#include <stdio.h>

#define FORMAT_INTO(written)                                                                       \
  phrase written;                                                                                  \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  vsnprintf((written).text, sizeof(written).text, format, arguments);                              \
  va_end(arguments)

static phrase cause;

void note_failure(const char *format, ...) {
  FORMAT_INTO(written);
  cause = written;
}

const char *failure_cause(void) {
  return cause.text;
}

void report(const char *format, ...) {
  FORMAT_INTO(written);
}

phrase phrase_of(const char *format, ...) {
  FORMAT_INTO(written);
  return written;
}

/* The tools have their own. */
__attribute__((weak)) void heap_exhausted(void) {
  abort();
}
