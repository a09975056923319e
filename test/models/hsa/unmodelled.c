/* LLVM's plugin refuses a runtime that lacks these. */
#include "model.h"

UNMODELLED(hsa_amd_memory_fill)
UNMODELLED(hsa_executable_create)
UNMODELLED(hsa_executable_iterate_symbols)
UNMODELLED(hsa_memory_copy)
