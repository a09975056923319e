/* Finds the files of a parallel job's ranks, and puts them on one clock. */
#include "trace/trace.h"

#include <err.h>
#include <errno.h>
#include <glob.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define RANK_SUFFIX ".rank"

/* Ranks that begin this far apart are worth a word. */
#define FAR_APART_US 600e6

void add_part(trace *recorded, const char *file) {
  *VECTOR_PUSH(&recorded->parts) = (part){.file = heap_checked(strdup(file))};
}

void free_part(part *one) {
  free(one->file);
  free(one->job);
  free(one->machine);
}

/* Replaces the only part by its ranks' files, if it is missing and they are there. */
static bool find_rank_files(trace *recorded) {
  const char *name = recorded->name;
  struct stat facts;
  if (strcmp(name, "-") == 0 || stat(name, &facts) == 0 || errno != ENOENT)
    return false;
  char *pattern = heap_zeroed(2 * strlen(name) + sizeof RANK_SUFFIX "[0-9]*"), *end = pattern;
  for (const char *at = name; *at; *end++ = *at++)
    if (strchr("\\*?[", *at))
      *end++ = '\\';
  strcpy(end, RANK_SUFFIX "[0-9]*");
  glob_t found;
  int status = glob(pattern, 0, NULL, &found);
  free(pattern);
  if (status != 0)
    return false;
  free_part(&recorded->parts.items[--recorded->parts.count]);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    /* A further number is a process's: some child of the rank wrote that one. */
    const char *number = strrchr(found.gl_pathv[i], '.') + 1;
    if (strncmp(number, "rank", 4) == 0 && !number[4 + strspn(number + 4, "0123456789")])
      add_part(recorded, found.gl_pathv[i]);
  }
  globfree(&found);
  if (recorded->parts.count)
    return true;
  add_part(recorded, name);
  return false;
}

static void read_headers(trace *recorded) {
  VECTOR_FOREACH (one, &recorded->parts) {
    struct stat facts;
    if (strcmp(one->file, "-") == 0 || (stat(one->file, &facts) == 0 && S_ISFIFO(facts.st_mode)))
      errx(EXIT_FAILURE, "%s is a pipe; traces that are merged must be files", one->file);
    read_part(recorded, one, HEADER_ONLY);
    if (!one->ranks)
      errx(EXIT_FAILURE, "%s is not the trace of an MPI rank, so it cannot be merged", one->file);
  }
}

/* A job with fewer ranks, or with a rank that offloads nothing, leaves older files in place. */
static void keep_latest_job(trace *recorded) {
  part latest = recorded->parts.items[0];
  VECTOR_FOREACH (one, &recorded->parts)
    if (one->start_us > latest.start_us)
      latest = *one;
  size_t kept = 0;
  VECTOR_FOREACH (one, &recorded->parts) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every header has been read */
    if (one->ranks == latest.ranks && strcmp(one->job, latest.job) == 0) {
      recorded->parts.items[kept++] = *one;
    } else {
      warnx("leaving out %s, which is of an earlier job than %s", one->file, latest.file);
      free_part(one);
    }
  }
  recorded->parts.count = kept;
}

static int compare_ranks(const void *left, const void *right) {
  return ORDER(((const part *)left)->rank, ((const part *)right)->rank);
}

static void check_ranks(const trace *recorded) {
  const part *all = recorded->parts.items;
  size_t count = recorded->parts.count, absent = 0;
  for (size_t i = 1; i < count; i++)
    if (all[i].rank == all[i - 1].rank)
      errx(EXIT_FAILURE, "%s and %s are both of rank %u; name only one", all[i - 1].file,
           all[i].file, all[i].rank);
  while (absent < count && all[absent].rank == absent)
    absent++;
  if (count < all->ranks)
    warnx("using %zu of %u ranks; there is no trace of rank %zu%s", count, all->ranks, absent,
          count + 1 < all->ranks ? ", among others" : "");
}

static void align_clocks(trace *recorded) {
  const part *earliest = recorded->parts.items, *latest = earliest;
  VECTOR_FOREACH (one, &recorded->parts) {
    earliest = one->start_us < earliest->start_us ? one : earliest;
    latest = one->start_us > latest->start_us ? one : latest;
  }
  double apart = latest->start_us - earliest->start_us;
  if (apart > LATEST_US)
    errx(EXIT_FAILURE, "%s began %.0f days before %s; remove it if it is of an earlier job",
         earliest->file, apart / 86400e6, latest->file);
  if (apart > FAR_APART_US)
    warnx("%s began %.0f minutes before %s: it may be of an earlier job, or the clocks may differ",
          earliest->file, apart / 60e6, latest->file);
  VECTOR_FOREACH (one, &recorded->parts)
    one->offset = round(1e3 * (one->start_us - earliest->start_us));
}

void choose_parts(trace *recorded) {
  if (recorded->parts.count == 1 && !find_rank_files(recorded))
    return;
  read_headers(recorded);
  keep_latest_job(recorded);
  VECTOR_SORT(&recorded->parts, compare_ranks);
  check_ranks(recorded);
  align_clocks(recorded);
}
