/* What every benchmark shares: sizes from the command line, a clock, and the result line. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The positive number in argv[position], or `usual` if there are fewer arguments. */
static inline long size_argument(int argc, char **argv, int position, long usual) {
  if (position >= argc)
    return usual;
  char *end;
  errno = 0;
  long size = strtol(argv[position], &end, 10);
  if (errno || *end || size < 1)
    errx(2, "'%s' is not a positive whole number", argv[position]);
  return size;
}

static inline void *allocate_zeroed(long count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory)
    err(1, "cannot allocate %ld elements", count);
  return memory;
}

static inline double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Prints "TIME us per OPERATION", which `sluice bench` reads, and returns main's status. A wrong
 * result gets no time. */
static inline int report(bool correct, double elapsed, long count, const char *operation) {
  if (!correct) {
    warnx("wrong result");
    return 1;
  }
  printf("%.4f us per %s\n", 1e6 * elapsed / (double)count, operation);
  return 0;
}

#endif
