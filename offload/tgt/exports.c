/* The table that every libomptarget of the pair jumps through. In assembly, which needs no
 * prototypes: the callers' are in the compilers. */

/* clang-format off */
__asm__(".pushsection .data.rel.ro\n"
        ".balign 8\n"
        ".globl sluice_libomptarget_entries\n"
        ".type sluice_libomptarget_entries, @object\n"
        "sluice_libomptarget_entries:\n"
#define EXPORT(symbol) ".quad " #symbol "\n"
#include "tgt/exports.def"
        ".size sluice_libomptarget_entries, . - sluice_libomptarget_entries\n"
        ".popsection\n");
/* clang-format on */
