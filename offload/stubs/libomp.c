/* Sluice's libomp.so.5. Each function jumps through a table, which leads to LLVM's libomp until the
 * runtime redirects it. A program that never offloads loads nothing else of Sluice. */
#include "stubs/backing.h"
#include "stubs/trampoline.h"
#include "support/heap.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const names[] = {
#define QUERY(symbol, function) #symbol,
#define ENTRY QUERY
#include "kmp/entries.def"
};

enum { ENTRIES = COUNT_OF(names) };

__attribute__((visibility("default"))) void *sluice_libomp_entries[ENTRIES];

/* clang-format off */
__asm__(TRAMPOLINES_BEGIN
#define QUERY(symbol, function) TRAMPOLINE(sluice_libomp_entries, symbol)
#define ENTRY QUERY
#include "kmp/entries.def"
        TRAMPOLINES_END);
/* clang-format on */

static void missing(void) {
  (void)fputs("sluice: the program calls a function that the libomp behind Sluice lacks; "
              "'sluice info' shows which libomp that is\n",
              stderr);
  abort();
}

/* glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void lead_to_llvm(int argc, char **argv) {
  (void)argc;
  void *llvm = backing_settle(argv);
  for (int i = 0; i < ENTRIES; i++) {
    void *function = dlsym(llvm, names[i]);
    sluice_libomp_entries[i] = function ? function : (void *)missing;
  }
  (void)dlerror(); /* the program must not find ours */
}
