/* Turns the compiler's location strings into words for messages. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include "abi/kmp.h"
#include "base/report.h"

enum construct_kind {
  CONSTRUCT_TARGET,
  CONSTRUCT_ENTER_DATA,
  CONSTRUCT_EXIT_DATA,
  CONSTRUCT_UPDATE,
  CONSTRUCT_COPY,
  CONSTRUCT_INTEROP,
};

typedef struct construct {
  enum construct_kind kind;
  const kmp_ident *where; /* may be null */
  const char *kernel_name;
  const void *caller; /* a return address in the program */
  uint64_t tool_task; /* an OMPT tool's data for the encountering task */
} construct;

/* "target region at solver.c:41", or as much of that as the compiler gave. */
phrase describe_construct(const construct *described);
/* "'a[0:n]' (800 bytes at 0x7ffd1000)". `name` is the compiler's map name, or null. */
phrase describe_variable(const char *name, const void *begin, size_t bytes);

#endif
