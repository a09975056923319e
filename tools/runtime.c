#include "runtime.h"
#include "layout.h"
#include "libomp.h"
#include "options.h"
#include "sluice/replay.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

static void *load(path file) {
  void *library = dlopen(file.text, RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    errx(EXIT_FAILURE, "cannot load the runtime: %s", dlerror());
  return library;
}

static void *load_runtime(void) {
  path libomp;
  if (choose_other_libomp(true, &libomp)) {
    load(libomp);
    load(sluice_path("lib/libsluice-preload-empty.so"));
  }
  load(sluice_path("lib/libomp.so.5"));
  return load(sluice_path("lib/sluice/libsluice.so"));
}

void *runtime_function(const char *name) {
  static void *runtime;
  if (!runtime)
    runtime = load_runtime();
  void *function = dlsym(runtime, name);
  if (!function)
    errx(EXIT_FAILURE, "the runtime does not belong to this command: %s", dlerror());
  return function;
}

static void add_policy(policy_list *policies, const char *name) {
  for (int i = 0; i < policies->count; i++)
    if (strcmp(policies->names[i], name) == 0)
      return;
  if (policies->count == MAX_POLICIES)
    errx(EXIT_FAILURE, "at most %d policies can be compared", MAX_POLICIES);
  policies->names[policies->count++] = name;
}

void add_built_in_policies(policy_list *policies) {
  __typeof__(sluice_policy_name) *name_of = runtime_function("sluice_policy_name");
  for (size_t i = 0; name_of(i); i++)
    add_policy(policies, name_of(i));
}

/* An empty graph makes the runtime find the policy, or say why it cannot. */
static void require_policy(const struct argp_state *state, const char *name) {
  __typeof__(sluice_replay) *replay = runtime_function("sluice_replay");
  const sluice_replay_machine any = {.streams = 1, .copy_engines = 1, .bytes_per_ns = 1};
  const char *problem =
      replay(SLUICE_REPLAY_ABI, &(sluice_replay_graph){0}, &any, name, &(sluice_replay_result){0});
  if (problem)
    argp_error(state, "%s", problem);
}

void parse_policies(const struct argp_state *state, char *list, policy_list *policies) {
  policy_list given = {0};
  parse_list(state, list, given.names, &given.count, MAX_POLICIES);
  for (int i = 0; i < given.count; i++) {
    if (strcasecmp(given.names[i], "all") == 0) {
      add_built_in_policies(policies);
    } else {
      require_policy(state, given.names[i]);
      add_policy(policies, given.names[i]);
    }
  }
}
