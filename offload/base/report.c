#include "base/report.h"

#include "base/source.h"
#include "base/thread.h"
#include "support/heap.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

typedef struct line {
  char text[2048];
} line;

static _Thread_local line *cause;

static void forget_cause(void) {
  free(cause);
  cause = NULL;
}

static void set_cause(const char *format, va_list arguments) {
  line written;
  (void)vsnprintf(written.text, sizeof written.text, format, arguments);
  if (!cause) {
    cause = heap_zeroed(sizeof *cause);
    thread_at_exit(forget_cause);
  }
  *cause = written;
}

void note_failure(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_cause(format, arguments);
  va_end(arguments);
}

sluice_status fail_with(sluice_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_cause(format, arguments);
  va_end(arguments);
  return status;
}

const char *failure_cause(void) {
  return cause ? cause->text : "unknown cause";
}

static void print_line(const char *format, va_list arguments) {
  line written;
  (void)vsnprintf(written.text, sizeof written.text, format, arguments);
  /* File names and settings are the user's text: keep them on the line and out of the terminal. */
  for (char *c = written.text; *c; c++)
    if ((unsigned char)*c < ' ')
      *c = '?';
  (void)fprintf(stderr, "sluice: %s\n", written.text);
}

void report(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
}

void report_fatal(const char *format, ...) {
  static _Atomic pid_t ending; /* not a flag, which the child of a fork would inherit */
  if (atomic_exchange(&ending, getpid()) == getpid())
    for (;;)
      pause();
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
  /* Exit handlers would wait for work that can no longer finish. The program's output is kept,
   * short of waiting for a thread that holds a stream's lock. */
  alarm(5);
  (void)fflush(stdout);
  (void)fflush(NULL);
  _exit(EXIT_FAILURE);
}

phrase phrase_of(const char *format, ...) {
  phrase written;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(written.text, sizeof written.text, format, arguments);
  va_end(arguments);
  return written;
}

void heap_exhausted(void) {
  if (construct_served)
    report_fatal("%s: out of host memory", describe_construct(construct_served).text);
  report_fatal("out of host memory");
}
