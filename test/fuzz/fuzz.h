/* What the fuzz targets share. Each checks properties beyond what the sanitizers see. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition)                                                                           \
  ((condition)                                                                                     \
       ? (void)0                                                                                   \
       : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

/* The input with a zero byte after it. The caller frees it. */
static inline char *as_text(const uint8_t *data, size_t size) {
  char *text = calloc(size + 1, 1);
  CHECK(text);
  return memcpy(text, data, size);
}

#endif
