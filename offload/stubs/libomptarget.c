/* Sluice's libomptarget, built once for each name that compilers link against. Its functions jump
 * to the one runtime, which a process may therefore reach under several names at once. */
#include "stubs/trampoline.h"

/* clang-format off */
__asm__(TRAMPOLINES_BEGIN
#define EXPORT(symbol) TRAMPOLINE(sluice_libomptarget_entries, symbol)
#include "tgt/exports.def"
        TRAMPOLINES_END);
/* clang-format on */
