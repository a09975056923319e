#include "libomp.h"
#include "commands.h"
#include "support/libomp.h"
#include "support/text.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_LIBOMP "lib/sluice/libomp-llvm.so"

/* Loading one of these would run the front's constructor, which makes a choice of its own. */
static bool is_part_of_sluice(path file) {
  if (strcmp(strrchr(file.text, '/'), strrchr(OWN_LIBOMP, '/')) == 0)
    return false; /* an installation's copy of LLVM's */
  const char *folder = dirname(file.text);
  return access(path_of("%s/libsluice.so", folder).text, F_OK) == 0 ||
         access(path_of("%s/sluice/libsluice.so", folder).text, F_OK) == 0;
}

/* Why `file` will not do, to follow its name; null if it will. Sets `real` if it exists. */
static const char *flaw_of(const char *file, path *real) {
  static path reason;
  if (!realpath(file, real->text)) {
    reason = path_of("cannot be opened (%s)", strerror(errno));
    return reason.text;
  }
  if (is_part_of_sluice(*real))
    return "is part of Sluice, not LLVM's libomp";
  void *library = dlopen(real->text, RTLD_LAZY | RTLD_LOCAL);
  if (!library) {
    reason = path_of("cannot be loaded (%s)", dlerror());
    return reason.text;
  }
  return libomp_flaw(library);
}

/* conda's has no version in its name. */
static path libomp_in(const char *folder) {
  path file = path_of("%s/libomp.so.5", folder);
  return access(file.text, F_OK) == 0 ? file : path_of("%s/libomp.so", folder);
}

/* `folders` is a list with colons. Notes the first libomp that would not do in `rejected`. */
static bool search(const char *folders, path *found, path *rejected) {
  while (folders && *folders) {
    int length = (int)strcspn(folders, ":");
    path file = libomp_in(path_of("%.*s", length, folders).text);
    folders += length + (folders[length] == ':');
    if (!length || !realpath(file.text, found->text))
      continue;
    const char *flaw = flaw_of(file.text, found);
    if (!flaw)
      return true;
    if (!*rejected->text && !is_part_of_sluice(*found))
      *rejected = path_of(" (%s %s)", file.text, flaw);
  }
  return false;
}

static void search_machine(path *found, path *rejected) {
  const char *conda = getenv("CONDA_PREFIX");
  if (!search(getenv("LD_LIBRARY_PATH"), found, rejected) &&
      !(conda && search(path_of("%s/lib", conda).text, found, rejected)) &&
      !search(LIBOMP_FOLDERS, found, rejected))
    errx(EXIT_CANNOT_RUN, "found no usable libomp%s: " LIBOMP_ADVICE, rejected->text);
}

static path named_by_user(void) {
  size_t length;
  const char *text = trimmed_span(getenv(LIBOMP_SETTING), &length);
  path named = path_of("%.*s", (int)length, text);
  struct stat status;
  return stat(named.text, &status) == 0 && S_ISDIR(status.st_mode) ? libomp_in(named.text) : named;
}

bool choose_other_libomp(bool check_own, path *chosen) {
  path named = named_by_user(), own = sluice_path(OWN_LIBOMP), rejected = {""};
  const char *flaw;
  if (*named.text) {
    if ((flaw = flaw_of(named.text, chosen)))
      errx(EXIT_CANNOT_RUN,
           LIBOMP_SETTING " is '%s', which %s: name the file of LLVM's libomp 19 or later",
           named.text, flaw);
  } else {
    unsetenv(LIBOMP_SETTING);
    if (access(own.text, R_OK) == 0) {
      if (!check_own || !(flaw = flaw_of(own.text, chosen)))
        return false;
      rejected = path_of(" (%s %s)", own.text, flaw);
    }
    search_machine(chosen, &rejected);
  }
  if (setenv(LIBOMP_SETTING, chosen->text, 1) != 0)
    err(EXIT_CANNOT_RUN, "cannot set " LIBOMP_SETTING);
  return true;
}
