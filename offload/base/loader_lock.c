/* glibc has no call that takes the lock, but dlsym holds it while it runs the resolver of an
 * indirect function. */
#include "base/loader_lock.h"

#include "base/report.h"

#include <dlfcn.h>
#include <stddef.h>

static _Thread_local struct {
  void (*function)(void *);
  void *argument;
} pending;

static void nothing(void) {}

__attribute__((used)) static void (*run_pending(void))(void) {
  __typeof__(pending) call = pending;
  pending.function = NULL;
  if (call.function)
    call.function(call.argument);
  return nothing;
}

void sluice_loader_lock_hook(void) __attribute__((visibility("default"), ifunc("run_pending")));

static void *own_library;

__attribute__((constructor)) static void find_own_library(void) {
  Dl_info self;
  if (dladdr((void *)&own_library, &self))
    own_library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

void with_loader_lock(void (*function)(void *), void *argument) {
  /* dlsym is declared never to call back, so a compiler would drop the stores before it. */
  void *(*volatile look_up)(void *, const char *) = dlsym;
  pending.function = function;
  pending.argument = argument;
  look_up(own_library, "sluice_loader_lock_hook");
  if (pending.function)
    report_fatal("cannot take the dynamic loader's lock; Sluice needs glibc's own dlsym");
}
