/* The results, for scripts. */
#include "bench.h"

#include <jansson.h>
#include <math.h>

enum { RESULTS_VERSION = 1 };

static json_t *figure(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

static json_t *describe_series(const series *runs) {
  json_t *samples = json_array();
  for (int i = 0; i < runs->runs[SUCCEEDED]; i++)
    json_array_append_new(samples, figure(runs->samples[i]));
  json_t *object = json_pack("{s:o, s:o, s:o, s:s?}", "median", figure(median(runs)), "spread",
                             figure(spread(runs)), "samples", samples, "last_failure",
                             failures(runs) ? runs->last_message : NULL);
  for (outcome result = 0; result < OUTCOMES; result++)
    json_object_set_new(object, outcome_names[result], json_integer(runs->runs[result]));
  return object;
}

static json_t *describe_speedups(double against_default, double against_best) {
  return json_pack("{s:o, s:o}", "against_default", figure(against_default), "against_best",
                   figure(against_best));
}

static json_t *describe_workload(const session *bench, const workload *work) {
  json_t *runs = json_object();
  for (contender who = 0; who < CONTENDERS; who++)
    if (takes_part(bench, work, who))
      json_object_set_new(runs, contender_names[who], describe_series(&work->by[who]));
  return json_pack("{s:s, s:s, s:s, s:s, s:s, s:o, s:o}", "name", work->name, "kind",
                   kind_names[work->kind], "arguments", work->arguments, "unit", work->unit,
                   "best_llvm", contender_names[best_llvm(work)], "speedup",
                   describe_speedups(speedup(work, AGAINST_DEFAULT), speedup(work, AGAINST_BEST)),
                   "runs", runs);
}

bool write_json(const session *bench, FILE *file) {
  json_t *workloads = json_array();
  for (size_t i = 0; i < bench->count; i++)
    json_array_append_new(workloads, describe_workload(bench, &bench->workloads[i]));
  int counted;
  json_t *mean = describe_speedups(mean_offload_speedup(bench, AGAINST_DEFAULT, &counted),
                                   mean_offload_speedup(bench, AGAINST_BEST, &counted));
  json_t *root = json_pack("{s:i, s:s, s:s?, s:s, s:o, s:o}", "version", RESULTS_VERSION, "sluice",
                           SLUICE_VERSION, "label", bench->label, "flavour", bench->flavour,
                           "mean_offload_speedup", mean, "workloads", workloads);
  bool written = root && json_dumpf(root, file, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0 &&
                 fputc('\n', file) != EOF;
  json_decref(root);
  return written;
}
