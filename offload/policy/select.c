#include "policy/select.h"

#include "base/report.h"
#include "policy/builtin.h"
#include "sluice/replay.h"
#include "support/heap.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_GATHER_NS = 100000000 };

static const sluice_policy *const builtin[] = {&policy_chain,         &policy_round_robin,
                                               &policy_critical_path, &policy_host_wait,
                                               &policy_serial,        &policy_chaos};

__attribute__((visibility("default"))) const char *sluice_policy_name(size_t index) {
  return index < COUNT_OF(builtin) ? builtin[index]->name : NULL;
}

static const char *skip_separators(const char *text) {
  return text + strspn(text, " \t\r\n-_");
}

/* "Round Robin" and "round_robin" both spell round-robin. */
static bool spells(const char *given, const char *name) {
  for (;; given++, name++) {
    given = skip_separators(given);
    name = skip_separators(name);
    if (tolower((unsigned char)*given) != *name)
      return false;
    if (!*name)
      return true;
  }
}

static sluice_status unknown_name(const char *given) {
  phrase names = phrase_of("%s", builtin[0]->name);
  for (size_t i = 1; i < COUNT_OF(builtin); i++)
    names = phrase_of("%s, %s", names.text, builtin[i]->name);
  return fail(SLUICE_INVALID,
              "there is no policy '%.100s'; the policies are %s, or the path of a shared object",
              given, names.text);
}

/* It stays loaded. */
static sluice_status load(const char *given, const sluice_policy **found) {
  char path[PATH_MAX + 2];
  (void)snprintf(path, sizeof path, "%s%s", strchr(given, '/') ? "" : "./", given);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return fail(SLUICE_INVALID, "cannot load the policy: %s", dlerror());
  *found = dlsym(library, "sluice_policy_table");
  if (!*found)
    return fail(SLUICE_INVALID, "%s is not a policy: it does not define sluice_policy_table", path);
  if ((*found)->abi != SLUICE_POLICY_ABI)
    return fail(SLUICE_UNSUPPORTED,
                "%s was built for policy interface %u, and this Sluice has interface %d; build it "
                "again with this Sluice's sluice/policy.h",
                path, (*found)->abi, SLUICE_POLICY_ABI);
  return SLUICE_OK;
}

static sluice_status find(const char *given, const sluice_policy **found) {
  *found = builtin[0];
  if (!given || !given[strspn(given, " \t\r\n")])
    return SLUICE_OK;
  for (size_t i = 0; i < COUNT_OF(builtin); i++) {
    *found = builtin[i];
    if (spells(given, builtin[i]->name))
      return SLUICE_OK;
  }
  return strpbrk(given, "/.") ? load(given, found) : unknown_name(given);
}

sluice_status policy_select(const char *given, sluice_policy *selected) {
  const sluice_policy *found;
  SLUICE_TRY(find(given, &found));
  *selected = *found;
  if (!selected->name)
    selected->name = "unnamed";
  if (!selected->choose_stream)
    selected->choose_stream = policy_chain.choose_stream;
  selected->gather_ns = MIN(selected->gather_ns, LONGEST_GATHER_NS);
  return SLUICE_OK;
}
