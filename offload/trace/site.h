/* A construct's place in the source, as JSON. It outlives the library that holds the construct. */
#ifndef TRACE_SITE_H
#define TRACE_SITE_H

#include "abi/kmp.h"

#include <stddef.h>

struct site {
  char *label;  /* a JSON string */
  char *fields; /* JSON members, each followed by a comma */
  size_t label_length, fields_length;

  /* Private. */
  const char *construct;
  char *source, *kernel;
  struct site *next;
};

/* `construct` is a constant, or null for a wait. The others may be null too. */
const struct site *site_of(const char *construct, const kmp_ident *where, const char *kernel);

#endif
