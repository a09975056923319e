#ifndef SUPPORT_HASH_H
#define SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Fibonacci hashing: a `bits`-wide slot number that spreads addresses of any regular stride. */
static inline size_t hash_address(uintptr_t address, unsigned bits) {
  return (size_t)((address * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - bits));
}

#endif
