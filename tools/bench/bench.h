/* `sluice bench`: every contender runs every workload several times. */
#ifndef SLUICE_TOOLS_BENCH_H
#define SLUICE_TOOLS_BENCH_H

#include "options.h"
#include "output/text.h"
#include "runtime.h"

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { MAX_REPETITIONS = 100, SHAPES = 4, MAX_LENGTHS = 16 };

typedef enum {
  SLUICE,
  FIRST_POLICY,
  LLVM_DEFAULT = FIRST_POLICY + MAX_POLICIES,
  LLVM_ONE_HELPER,
  LLVM_TWO_HELPERS,
  LLVM_NO_HELPERS,
  BY_HAND,
  CONTENDERS,
  LLVM_BEST = CONTENDERS /* for each workload, whichever of LLVM's settings was fastest */
} contender;

/* WALL_TIME and PEAK_MEMORY measure the whole process. The others report their own time. */
typedef enum { OFFLOAD, HOST, WALL_TIME, PEAK_MEMORY, GRAPH, KINDS } workload_kind;

typedef enum { SUCCEEDED, CRASHED, TIMED_OUT, FAILED, OUTCOMES } outcome;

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
  const char *shape; /* of a graph */
  double task_ns;    /* of a graph */
  series by[CONTENDERS];
} workload;

typedef struct {
  bool has_shape[SHAPES];
  int width, depth, workers, length_count;
  double task_ns[MAX_LENGTHS]; /* ascending */
} graph_sweep;

typedef struct {
  const char *flavour, *label, *wrapper;
  const char *device; /* "cpu" or "gpu" */
  int repetitions, timeout_s, budget_s;
  bool tiny, has_by_hand, of_graphs;
  policy_list policies;
  graph_sweep sweep;
  workload *workloads;
  size_t count;
} session;

/* workloads.c: fills in the workloads with these names, or all if there are none. */
void load_workloads(session *bench, char **names, int name_count);
void require_program(const session *bench, const workload *work);

/* measure.c */
double now_s(void);
const char *contender_name(const session *bench, contender who);
bool is_llvm(contender who);
bool takes_part(const session *bench, const workload *work, contender who);
void run_once(const session *bench, workload *work, contender who);

/* results.c: a figure that does not exist is NAN. */
int failures(const series *runs);
int attempts(const series *runs);
double median(const series *runs);
double spread(const series *runs); /* half the range, as a share of the median */
contender best_llvm(const workload *work);
/* The median that comparisons use. These two also take LLVM_BEST. */
double credited_time(const workload *work, contender who);
bool is_shown(const session *bench, const workload *work, contender who);

typedef enum { AGAINST_DEFAULT, AGAINST_BEST } baseline;
double speedup(const workload *work, baseline against);
double mean_offload_speedup(const session *bench, baseline against, int *counted);

/* efficiency.c: the workloads of one shape stand together, the shortest tasks first. */
void parse_shapes(const struct argp_state *state, char *list, graph_sweep *sweep);
void parse_task_lengths(const struct argp_state *state, char *list, graph_sweep *sweep);
void generate_workloads(session *bench);
double efficiency(const workload *work, contender who);

phrase describe_sweep(const graph_sweep *sweep);
void print_graphs(const session *bench);
json_t *describe_graphs(const session *bench);

/* table.c, json.c, chart.c */
void print_figure(double value, int width, int decimals, char unit);
void print_table(const session *bench);
json_t *describe_session(const session *bench);
void draw_chart(const session *bench, FILE *file);

#endif
