/* Which GPU a cubin was built for. */
#ifndef CUDA_CUBIN_H
#define CUDA_CUBIN_H

#include <elf.h>
#include <stdbool.h>

/* CUDA 13 writes this ABI version, as does CUDA 12 for sm_100 and later. */
enum { CUBIN_NEW_ABI = 8 };

/* 90 for sm_90. */
static inline int cubin_architecture(const Elf64_Ehdr *header) {
  int shift = header->e_ident[EI_ABIVERSION] >= CUBIN_NEW_ABI ? 8 : 0;
  return (int)(header->e_flags >> shift) & 0xff;
}

static inline bool cubin_runs_on(int cubin, int device) {
  return cubin / 10 == device / 10 && cubin <= device;
}

#endif
