#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char failure[1024];

static sluice_status keep_failure(sluice_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(failure, sizeof failure, format, arguments);
  va_end(arguments);
  return status;
}

const char *last_failure(void) {
  return failure;
}

void forget_failure(void) {
  failure[0] = 0;
}

void check_status(sluice_status got, sluice_status wanted, const char *words, const char *file,
                  int line) {
  if (got == wanted && (!words || (failure[0] && strstr(failure, words))))
    return;
  print_error("status %d, message \"%s\"; expected status %d%s%s\n", got, failure, wanted,
              words ? " and a message with " : "", words ? words : "");
  _fail(file, line);
}

typedef struct thread_start {
  void (*body)(void *);
  void *argument;
} thread_start;

static void *run_thread(void *argument) {
  thread_start start = *(thread_start *)argument;
  free(argument);
  start.body(start.argument);
  return NULL;
}

static sluice_status start_thread(pthread_t *thread, const char *name, const char *pci_address,
                                  void (*body)(void *), void *argument) {
  (void)pci_address;
  thread_start *start = malloc(sizeof *start);
  if (start) {
    *start = (thread_start){body, argument};
    if (pthread_create(thread, NULL, run_thread, start) == 0)
      return SLUICE_OK;
  }
  free(start);
  return keep_failure(SLUICE_FAILED, "cannot start the thread %s", name);
}

static void leave_thread_where_it_is(const char *pci_address) {
  (void)pci_address;
}

sluice_host test_host = {.fail = keep_failure,
                         .start_thread = start_thread,
                         .place_thread = leave_thread_where_it_is,
                         .processors = 2};
