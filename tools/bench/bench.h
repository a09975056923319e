/* `sluice bench`: every contender runs every workload several times. */
#ifndef SLUICE_TOOLS_BENCH_H
#define SLUICE_TOOLS_BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { MAX_REPETITIONS = 100 };

typedef enum {
  SLUICE,
  LLVM_DEFAULT,
  LLVM_ONE_HELPER,
  LLVM_TWO_HELPERS,
  LLVM_NO_HELPERS,
  BY_HAND,
  CONTENDERS
} contender;

/* The first two report their own time per operation. The others measure the whole process. */
typedef enum { OFFLOAD, HOST, WALL_TIME, PEAK_MEMORY, KINDS } workload_kind;

typedef enum { SUCCEEDED, CRASHED, TIMED_OUT, FAILED, OUTCOMES } outcome;

extern const char *const contender_names[CONTENDERS];
extern const char *const kind_names[KINDS];
extern const char *const outcome_names[OUTCOMES];

/* The runs of one workload by one contender. */
typedef struct {
  int runs[OUTCOMES];
  double samples[MAX_REPETITIONS]; /* one for each run that succeeded, ascending */
  outcome last_failure;
  char last_message[200];
} series;

typedef struct {
  char name[64], program[64], arguments[128], unit[32];
  workload_kind kind;
  series by[CONTENDERS];
} workload;

typedef struct {
  const char *flavour, *label, *wrapper;
  const char *device; /* "cpu" or "gpu" */
  int repetitions, timeout_s, budget_s;
  bool tiny, has_by_hand;
  workload *workloads;
  size_t count;
} session;

/* workloads.c: fills in the workloads with these names, or all if there are none. */
void load_workloads(session *bench, char **names, int name_count);

/* measure.c */
double now_s(void);
bool takes_part(const session *bench, const workload *work, contender who);
void run_once(const session *bench, workload *work, contender who);

/* results.c: a figure that does not exist is NAN. */
int failures(const series *runs);
int attempts(const series *runs);
double median(const series *runs);
double spread(const series *runs); /* half the range, as a share of the median */
contender best_llvm(const workload *work);

typedef enum { AGAINST_DEFAULT, AGAINST_BEST } baseline;
double speedup(const workload *work, baseline against);
double mean_offload_speedup(const session *bench, baseline against, int *counted);

/* table.c, json.c */
void print_table(const session *bench);
bool write_json(const session *bench, FILE *file);

#endif
