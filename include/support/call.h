/* Calls a function whose number of parameters is known only at run time. */
#ifndef SUPPORT_CALL_H
#define SUPPORT_CALL_H

#include <stdarg.h>
#include <stddef.h>

/* The first six words are loaded into registers whether they count or not. */
enum { CALL_REGISTER_WORDS = 6 };

static inline void take_words(void **words, size_t count, va_list arguments) {
  for (size_t i = 0; i < count; i++)
    words[i] = va_arg(arguments, void *);
}

/* function(words[0], ..., words[count - 1]) in the x86-64 System V convention. `words` has room for
 * at least CALL_REGISTER_WORDS. libffi does the same in about ten times the time. */
__attribute__((naked, unused)) static void
call_with_words(__attribute__((unused)) void (*function)(void),
                __attribute__((unused)) size_t count, __attribute__((unused)) void *const *words) {
  __asm__("push %rbp\n"
          ".cfi_def_cfa_offset 16\n"
          ".cfi_offset %rbp, -16\n"
          "mov %rsp, %rbp\n"
          ".cfi_def_cfa_register %rbp\n"
          "mov %rdi, %r11\n"
          "mov %rdx, %r10\n"
          "cmp $6, %rsi\n"
          "jbe 2f\n"
          "test $1, %sil\n" /* an odd number of pushes would misalign the stack */
          "jz 1f\n"
          "push %rax\n"
          "1: push -8(%r10, %rsi, 8)\n"
          "dec %rsi\n"
          "cmp $6, %rsi\n"
          "ja 1b\n"
          "2: mov (%r10), %rdi\n"
          "mov 8(%r10), %rsi\n"
          "mov 16(%r10), %rdx\n"
          "mov 24(%r10), %rcx\n"
          "mov 32(%r10), %r8\n"
          "mov 40(%r10), %r9\n"
          "xor %eax, %eax\n"
          "call *%r11\n"
          "leave\n"
          ".cfi_def_cfa %rsp, 8\n"
          "ret\n");
}

#endif
