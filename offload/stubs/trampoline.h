/* Exported functions that only jump through a table. Arguments, variadic ones too, and the return
 * address reach the target untouched.
 *
 *   __asm__(TRAMPOLINES_BEGIN TRAMPOLINE(table, first) TRAMPOLINE(table, second) TRAMPOLINES_END);
 */
#ifndef STUBS_TRAMPOLINE_H
#define STUBS_TRAMPOLINE_H

#define TRAMPOLINES_BEGIN ".pushsection .text\n.set .Lslot, 0\n"
#define TRAMPOLINES_END ".popsection\n"

#define TRAMPOLINE(table, name)                                                                    \
  ".balign 16\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                         \
  ".cfi_startproc\n"                                                                               \
  "endbr64\n"                                                                                      \
  "mov " #table "@GOTPCREL(%rip), %r11\n"                                                          \
  "jmp *.Lslot(%r11)\n"                                                                            \
  ".cfi_endproc\n"                                                                                 \
  ".size " #name ", . - " #name "\n"                                                               \
  ".set .Lslot, .Lslot + 8\n"

#endif
