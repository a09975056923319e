/* glibc has no call that takes the lock, but dlsym holds it while it runs the resolver of an
 * indirect function. */
#include "base/loader_lock.h"

#include <dlfcn.h>

static _Thread_local struct {
  void (*function)(void *);
  void *argument;
} pending;

static void nothing(void) {}

__attribute__((used)) static void (*run_pending(void))(void) {
  __typeof__(pending) call = pending;
  pending.function = 0;
  if (call.function)
    call.function(call.argument);
  return nothing;
}

void sluice_loader_lock_hook(void) __attribute__((visibility("default"), ifunc("run_pending")));

void with_loader_lock(void (*function)(void *), void *argument) {
  pending.function = function;
  pending.argument = argument;
  (void)!dlsym(RTLD_DEFAULT, "sluice_loader_lock_hook");
  run_pending(); /* in case a tool has replaced dlsym, and did not find the hook */
}
