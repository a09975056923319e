#include "base/llvm.h"

#include "base/report.h"
#include "support/libomp.h"

#include <limits.h>
#include <link.h>

struct llvm llvm;

const kmp_ident nowhere = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

static void *library;

const char *llvm_path(void) {
  static char resolved[PATH_MAX];
  struct link_map *map;
  if (dlinfo(library, RTLD_DI_LINKMAP, &map))
    return "unknown";
  return realpath(map->l_name, resolved) ? resolved : map->l_name;
}

static void *required(const char *symbol) {
  void *function = dlsym(library, symbol);
  if (!function)
    report_fatal("%s lacks %s; Sluice needs libomp 19 or later", llvm_path(), symbol);
  return function;
}

void llvm_bind(void) {
  library = libomp_seen_from(RTLD_DEFAULT);
  if (!library)
    report_fatal("the process has no libomp; start it with 'sluice run'");
#define BIND(member, symbol, ...) llvm.member = (__typeof__(llvm.member))required(#symbol);
  LLVM_FUNCTIONS(BIND)
#undef BIND
  llvm.connect_tool = (__typeof__(llvm.connect_tool))dlsym(library, "ompt_libomp_connect");
}
