#include "kmp/front.h"

#include <stdatomic.h>

extern _Atomic(void (*)(void)) sluice_libomp_entries[] __attribute__((weak, visibility("default")));

/* Only their addresses are needed here, so each gets an alias of one type. */
#define QUERY(symbol, function) void redirect_##symbol(void) __asm__(#function);
#define ENTRY QUERY
#pragma GCC visibility push(hidden)
#include "kmp/entries.def"
#pragma GCC visibility pop

static const struct {
  void (*function)(void);
  bool is_query;
} redirections[] = {
#define QUERY(symbol, function) {redirect_##symbol, true},
#define ENTRY(symbol, function) {redirect_##symbol, false},
#include "kmp/entries.def"
};

static atomic_bool active;

bool front_is_present(void) {
  return sluice_libomp_entries;
}

bool front_is_active(void) {
  return active;
}

static void redirect(bool queries) {
  for (size_t i = 0; front_is_present() && i < COUNT_OF(redirections); i++)
    if (redirections[i].is_query == queries)
      sluice_libomp_entries[i] = redirections[i].function;
}

void front_activate(void) {
  redirect(false);
  active = front_is_present();
}

__attribute__((constructor)) static void attach_to_libomp(void) {
  llvm_bind();
  redirect(true);
}
