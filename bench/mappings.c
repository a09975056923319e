/* mappings KIND SIZE [ROUNDS]: the cost of the mapping rules themselves.
 *   live      kernels on data picked at random from SIZE live mappings
 *   deep      SIZE structures, each with two levels of pointers
 *   mapper    an array of SIZE structures with a user-defined mapper
 *   strided   SIZE updates each way of two columns of a square array */
#include "device.h"

#include <string.h>

enum { WORDS = 4 };

static int live(long count, long rounds) {
  unsigned(*pieces)[WORDS] = allocate_zeroed(count, sizeof *pieces);
  for (long i = 0; i < count; i++) {
#pragma omp target enter data map(to : pieces[i][0 : WORDS])
  }
  unsigned long pick = 1;
  double start = seconds();
  for (long round = 0; round < rounds; round++) {
    pick = pick * 6364136223846793005UL + 1442695040888963407UL;
    unsigned *piece = pieces[(pick >> 33) % count];
#pragma omp target map(piece[0 : WORDS])
    piece[0]++;
  }
  double elapsed = seconds() - start;
  long total = 0;
  for (long i = 0; i < count; i++) {
#pragma omp target exit data map(from : pieces[i][0 : WORDS])
    total += pieces[i][0];
  }
  free(pieces);
  return report(total == rounds, elapsed, rounds, "kernel");
}

struct leaf {
  int count;
  unsigned *words;
};

struct branch {
  int tag;
  struct leaf *leaf;
};

static struct leaf *make_leaves(long count) {
  struct leaf *leaves = allocate_zeroed(count, sizeof *leaves);
  unsigned *words = allocate_zeroed(count * WORDS, sizeof *words);
  leaves[0] = (struct leaf){WORDS, words};
  for (long i = 1; i < count; i++)
    leaves[i] = (struct leaf){WORDS, words + i * WORDS};
  return leaves;
}

static int report_leaves(struct leaf *leaves, long count, long rounds, double elapsed) {
  bool correct = true;
  for (long i = 0; i < count; i++)
    correct &= leaves[i].words == leaves[0].words + i * WORDS && leaves[i].words[1] == rounds;
  free(leaves[0].words);
  free(leaves);
  return report(correct, elapsed, count * rounds, "struct");
}

static int deep(long count, long rounds) {
  struct leaf *leaves = make_leaves(count);
  double start = seconds();
  for (long i = 0; i < count * rounds; i++) {
    struct branch branch = {1, &leaves[i % count]};
#pragma omp target map(to : branch, branch.leaf[0 : 1]) map(branch.leaf -> words[0 : WORDS])
    branch.leaf->words[1] += branch.tag;
  }
  return report_leaves(leaves, count, rounds, seconds() - start);
}

#pragma omp declare mapper(whole : struct leaf l) map(l, l.words[0 : l.count])

static int mapper(long count, long rounds) {
  struct leaf *leaves = make_leaves(count);
  double start = seconds();
  for (long round = 0; round < rounds; round++) {
#pragma omp target map(mapper(whole), tofrom : leaves[0 : count])
    for (long i = 0; i < count; i++)
      leaves[i].words[1]++;
  }
  return report_leaves(leaves, count, rounds, seconds() - start);
}

static int strided(long rounds) {
  enum { SIDE = 512 };
  static double grid[SIDE][SIDE];
  bool correct = true;
#pragma omp target enter data map(to : grid)
  double start = seconds();
  for (long round = 1; round <= rounds; round++) {
    grid[SIDE - 1][8] = round;
#pragma omp target update to(grid[0 : SIDE][8 : 2])
    grid[SIDE - 1][8] = 0;
#pragma omp target update from(grid[0 : SIDE][8 : 2])
    correct &= grid[SIDE - 1][8] == round;
  }
  double elapsed = seconds() - start;
#pragma omp target exit data map(release : grid)
  return report(correct, elapsed, 2 * rounds, "update");
}

int main(int argc, char **argv) {
  const char *kind = argc > 1 ? argv[1] : "";
  long size = size_argument(argc, argv, 2, 1000), rounds = size_argument(argc, argv, 3, 100);
  require_device();
  if (!strcmp(kind, "live"))
    return live(size, rounds);
  if (!strcmp(kind, "deep"))
    return deep(size, rounds);
  if (!strcmp(kind, "mapper"))
    return mapper(size, rounds);
  if (!strcmp(kind, "strided"))
    return strided(size);
  errx(2, "the kind must be live, deep, mapper or strided");
}
