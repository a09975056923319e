#include "base/source.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

_Thread_local const construct *construct_served;

/* Of ";first;second;line;column;;". Empty if the compiler did not know. */
static phrase field(const char *source, int index) {
  for (int i = 0; source && i <= index; i++) {
    source = strchr(source, ';');
    source = source ? source + 1 : NULL;
  }
  if (!source || !strncmp(source, "unknown;", strlen("unknown;")))
    source = "";
  return phrase_of("%.*s", (int)strcspn(source, ";"), source);
}

/* Without -g, the name __omp_offloading_<device>_<file>_<function>_l<line> still says where. */
static phrase place_in_kernel_name(const char *name) {
  int function_at = 0;
  const char *line = NULL;
  if (sscanf(name, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &function_at) == 0 && function_at)
    for (const char *found = name + function_at; (found = strstr(found, "_l")); found++)
      line = found;
  if (!line)
    return phrase_of("%s", name);
  return phrase_of("in %.*s, line %s", (int)(line - name - function_at), name + function_at,
                   line + strlen("_l"));
}

phrase describe_construct(const construct *described) {
  static const char *const kinds[] = {
      [CONSTRUCT_TARGET] = "target region",
      [CONSTRUCT_ENTER_DATA] = "target enter data",
      [CONSTRUCT_EXIT_DATA] = "target exit data",
      [CONSTRUCT_UPDATE] = "target update",
      [CONSTRUCT_COPY] = "device memory routine",
      [CONSTRUCT_INTEROP] = "interop construct",
      [CONSTRUCT_OTHER] = "construct",
  };
  bool has_kernel = described->kind == CONSTRUCT_TARGET;
  const char *kind = !has_kernel && described->name ? described->name : kinds[described->kind];
  const char *source = described->where ? described->where->source : NULL;
  phrase file = field(source, 0);
  if (*file.text)
    return phrase_of("%s at %s:%s", kind, file.text, field(source, 2).text);
  if (has_kernel && described->kernel_name)
    return phrase_of("%s %s", kind, place_in_kernel_name(described->kernel_name).text);
  return phrase_of("%s", kind);
}

phrase describe_variable(const char *name, const void *begin, size_t bytes) {
  /* Clang puts the expression first, flang the file. */
  phrase expression = field(name, 0);
  const char *suffix = strrchr(expression.text, '.');
  if (strchr(expression.text, '/') ? !strchr(expression.text, '[')
                                   : suffix && !strncasecmp(suffix, ".f9", strlen(".f9")))
    expression = field(name, 1);
  if (*expression.text)
    return phrase_of("'%s' (%zu bytes at %p)", expression.text, bytes, begin);
  return phrase_of("%zu bytes at %p", bytes, begin);
}
