/* Strided sections of target update, as the compiler describes them. */
#ifndef TGT_SECTIONS_H
#define TGT_SECTIONS_H

#include "abi/tgt.h"

/* The length of a section's list of dimensions, from the size that came with it. */
int64_t section_list_length(const tgt_dimension *list, int64_t size);

#endif
