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
  CONSTRUCT_OTHER, /* no operation; it is only named in messages */
};

typedef struct construct {
  enum construct_kind kind;
  const kmp_ident *where; /* may be null */
  union {
    const char *kernel_name; /* CONSTRUCT_TARGET */
    const char *name;        /* of a routine, or CONSTRUCT_OTHER */
  };
  const void *caller; /* a return address in the program */
  uint64_t tool_task; /* an OMPT tool's data for the encountering task */
} construct;

/* What the thread is working on, for failures that have no way back to an entry point; or null. */
extern _Thread_local const construct *construct_served;

static inline const construct *serve(const construct *served) {
  const construct *outer = construct_served;
  construct_served = served;
  return outer;
}

static inline void serve_again(const construct *const *outer) {
  construct_served = *outer;
}

/* These hold to the end of the enclosing block. */
#define SERVING(served)                                                                            \
  __attribute__((cleanup(serve_again), unused)) const construct *const served_before_ =            \
      serve(served)
#define SERVING_OTHER(words, location)                                                             \
  SERVING((&(construct){.kind = CONSTRUCT_OTHER, .where = (location), .name = (words)}))

/* "target region at solver.c:41", or as much of that as the compiler gave. */
phrase describe_construct(const construct *described);
/* "'a[0:n]' (800 bytes at 0x7ffd1000)". `name` is the compiler's map name, or null. */
phrase describe_variable(const char *name, const void *begin, size_t bytes);

#endif
