/* by-hand PROGRAM SIZE...: runs one hand-written benchmark. */
#include "../bench.h"
#include "by_hand.h"
#include "gpu.h"

#include <string.h>

enum { MAX_SIZES = 4 };

static const struct {
  const char *name;
  benchmark *run;
  int sizes;
} programs[] = {
    {"alternation", alternation, 1},   {"blocking", blocking, 1},       {"chain", chain, 1},
    {"cholesky", cholesky, 2},         {"independent", independent, 1}, {"map", map, 2},
    {"pipeline", pipeline, MAX_SIZES}, {"stencil", stencil, 3},         {"teams", teams, 3},
    {"threads", threads, 3},           {"transfers", transfers, 2},     {"wavefront", wavefront, 1},
};

int main(int argc, char **argv) {
  for (size_t i = 0; argc > 1 && i < sizeof programs / sizeof *programs; i++) {
    if (strcmp(argv[1], programs[i].name) != 0)
      continue;
    if (argc - 2 != programs[i].sizes)
      errx(2, "%s takes %d sizes", argv[1], programs[i].sizes);
    long sizes[MAX_SIZES];
    for (int n = 0; n < MAX_SIZES; n++)
      sizes[n] = size_argument(argc, argv, n + 2, 0);
    gpu_open();
    int status = programs[i].run(sizes);
    gpu_close();
    return status;
  }
  errx(2, "expected the name of an offload benchmark program, and its sizes");
}
