/* The loader binds the program to the installation's own libomp, or to a stand-in if that is gone,
 * before any code of Sluice runs. That cannot be undone. So if another libomp is needed, the
 * program starts again through `sluice restart`, which finds one and preloads it. This happens
 * before main, and never in the usual case. */
#include "stubs/backing.h"

#include "support/heap.h"
#include "support/libomp.h"

#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

__attribute__((visibility("default"))) const bool sluice_is_not_llvm = true;

static const char restarting[] = "SLUICE_RESTARTING";

/* What a restart changes. The program gets them back, so that its children do not run on Sluice. */
static const struct {
  const char *name, *saved_as;
} variables[] = {{"LD_PRELOAD", "SLUICE_RESTARTING_PRELOAD"},
                 {"LD_LIBRARY_PATH", "SLUICE_RESTARTING_LIBRARY_PATH"},
                 {LIBOMP_SETTING, "SLUICE_RESTARTING_LIBOMP"}};

static void copy_variable(const char *to, const char *from) {
  const char *value = getenv(from);
  if (value)
    setenv(to, value, 1);
  else
    unsetenv(to);
}

static void restore_environment(void) {
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    copy_variable(variables[i].name, variables[i].saved_as);
    unsetenv(variables[i].saved_as);
  }
  unsetenv(restarting);
}

/* dlopen adds a library to the program's scope only after its constructors. A program that is
 * setuid, or is an argument of ld.so, cannot be started again in the same way. */
static bool can_restart(void) {
  return dlsym(dlopen(NULL, RTLD_LAZY), "sluice_is_not_llvm") && !getauxval(AT_SECURE) &&
         getauxval(AT_BASE);
}

/* Returns only if it fails. */
static void restart(char **argv) {
  char executable[PATH_MAX], front[PATH_MAX], command[2 * PATH_MAX];
  Dl_info self;
  if (!realpath("/proc/self/exe", executable) || !dladdr(restarting, &self) ||
      !realpath(self.dli_fname, front))
    return;
  (void)snprintf(command, sizeof command, "%s/../bin/sluice", dirname(front));
  size_t count = 0;
  while (argv[count])
    count++;
  char *preload = getenv("LD_PRELOAD");
  char *first[] = {command, "restart", preload ? preload : "", executable};
  char **arguments = calloc(COUNT_OF(first) + count + 1, sizeof *arguments);
  if (!arguments)
    return;
  memcpy(arguments, first, sizeof first);
  memcpy(arguments + COUNT_OF(first), argv, count * sizeof *argv);

  for (size_t i = 0; i < COUNT_OF(variables); i++)
    copy_variable(variables[i].saved_as, variables[i].name);
  setenv(restarting, "1", 1);
  unsetenv("LD_PRELOAD"); /* it is for the program, not for the command */
  execv(command, arguments);
  restore_environment();
  free(arguments);
}

void *backing_settle(char **argv) {
  void *loaded = libomp_seen_from(RTLD_DEFAULT);
  const char *named = secure_getenv(LIBOMP_SETTING);
  bool restarted = secure_getenv(restarting);
  bool is_fit = loaded && !libomp_flaw(loaded);
  bool is_wanted = !named || !*named || dlopen(named, RTLD_LAZY | RTLD_NOLOAD) == loaded;
  if (!(is_fit && is_wanted) && !restarted && can_restart())
    restart(argv);
  if (!is_fit) {
    (void)fputs("sluice: no usable libomp is loaded: " LIBOMP_ADVICE
                ", and start the program with 'sluice run'\n",
                stderr);
    _exit(EXIT_FAILURE);
  }
  if (!is_wanted)
    (void)fputs("sluice: " LIBOMP_SETTING " has no effect, for another libomp is loaded already; "
                "set it before 'sluice run', and start the program with that\n",
                stderr);
  if (restarted)
    restore_environment();
  return loaded;
}
