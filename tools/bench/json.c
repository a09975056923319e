/* The results, for scripts. */
#include "bench.h"
#include "output/file.h"

enum { RESULTS_VERSION = 1 };

static json_t *describe_series(const series *runs) {
  json_t *samples = json_array();
  for (int i = 0; i < runs->runs[SUCCEEDED]; i++)
    json_array_append_new(samples, json_figure(runs->samples[i]));
  json_t *object = json_pack("{s:o, s:o, s:o, s:s?}", "median", json_figure(median(runs)), "spread",
                             json_figure(spread(runs)), "samples", samples, "last_failure",
                             failures(runs) ? runs->last_message : NULL);
  for (outcome result = 0; result < OUTCOMES; result++)
    json_object_set_new(object, outcome_names[result], json_integer(runs->runs[result]));
  return object;
}

static json_t *describe_speedups(double against_default, double against_best) {
  return json_pack("{s:o, s:o}", "against_default", json_figure(against_default), "against_best",
                   json_figure(against_best));
}

static json_t *describe_workload(const session *bench, const workload *work) {
  json_t *runs = json_object();
  for (contender who = 0; who < CONTENDERS; who++)
    if (takes_part(bench, work, who))
      json_object_set_new(runs, contender_name(bench, who), describe_series(&work->by[who]));
  return json_pack("{s:s, s:s, s:s, s:s, s:s, s:o, s:o}", "name", work->name, "kind",
                   kind_names[work->kind], "arguments", work->arguments, "unit", work->unit,
                   "best_llvm", contender_name(bench, best_llvm(work)), "speedup",
                   describe_speedups(speedup(work, AGAINST_DEFAULT), speedup(work, AGAINST_BEST)),
                   "runs", runs);
}

json_t *describe_session(const session *bench) {
  json_t *workloads = json_array();
  for (size_t i = 0; i < bench->count; i++)
    json_array_append_new(workloads, describe_workload(bench, &bench->workloads[i]));
  int counted;
  json_t *mean = describe_speedups(mean_offload_speedup(bench, AGAINST_DEFAULT, &counted),
                                   mean_offload_speedup(bench, AGAINST_BEST, &counted));
  return json_pack("{s:i, s:s, s:s?, s:s, s:o, s:o*, s:o}", "version", RESULTS_VERSION, "sluice",
                   SLUICE_VERSION, "label", bench->label, "flavour", bench->flavour,
                   "mean_offload_speedup", mean, "graphs",
                   bench->of_graphs ? describe_graphs(bench) : NULL, "workloads", workloads);
}
