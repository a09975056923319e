#include "refusal.h"

#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

refusal model_refusal(const char *call) {
  static uint64_t calls, first;
  if (!calls++)
    first = model_setting("MODEL_REFUSE", UINT64_MAX);
  if (calls < first || calls - first >= model_setting("REFUSE_COUNT", 1))
    return NOT_REFUSED;
  if (calls == first)
    dprintf(STDOUT_FILENO, "refused %s\n", call);
  const char *as = getenv("MODEL_REFUSE_AS");
  return as && !strcmp(as, "memory") ? REFUSED_FOR_MEMORY : REFUSED;
}
