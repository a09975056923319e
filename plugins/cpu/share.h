#ifndef CPU_SHARE_H
#define CPU_SHARE_H

#include <stdint.h>

typedef struct cpu_share {
  uint64_t first, count;
} cpu_share;

/* The part of `total` items that falls to one of `takers`. The first takers get the remainder. */
static inline cpu_share share_of(uint64_t total, uint64_t taker, uint64_t takers) {
  uint64_t each = total / takers, extra = total % takers;
  return (cpu_share){taker * each + (taker < extra ? taker : extra), each + (taker < extra)};
}

#endif
