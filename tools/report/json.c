/* The findings, for scripts. */
#include "output/file.h"
#include "report/report.h"

enum { REPORT_VERSION = 1 };

static const char *or_null(const char *text) {
  return *text ? text : NULL;
}

static json_t *describe_costs(const cost_list *costs, bool are_waits) {
  json_t *list = json_array();
  VECTOR_FOREACH (row, costs) {
    const site *place = row->place;
    json_array_append_new(list,
                          json_pack("{s:s?, s:I, s:s?, s:s?, s:I, s:f, s:s*, s:s*}", "file",
                                    or_null(place->file), "line", place->line, "kernel",
                                    or_null(place->kernel), "construct", or_null(place->construct),
                                    "count", (json_int_t)row->count, "time_ns", row->time, "reason",
                                    are_waits ? reason_names[row->reason] : NULL, "advice",
                                    are_waits ? advice_for[row->reason].remedy : NULL));
  }
  return list;
}

static json_t *describe_rank(const rank_use *rank) {
  return json_pack("{s:i, s:s, s:b, s:I, s:f, s:f, s:f, s:o}", "rank", rank->source->rank,
                   "machine", rank->source->machine, "complete", rank->source->complete,
                   "operations", (json_int_t)rank->operation_count, "start_ns", rank->start,
                   "end_ns", rank->end, "busy_ns", rank->busy, "hidden_copy_share",
                   json_figure(rank->hidden / rank->copies));
}

/* Null, which leaves the key out, unless the trace is merged. */
static json_t *rank_number(const trace *recorded, const part *one) {
  return is_merged(recorded) && one ? json_integer(one->rank) : NULL;
}

static json_t *describe_device(const trace *recorded, const device_use *use) {
  return json_pack("{s:o*, s:I, s:s?, s:f, s:I, s:f, s:I, s:f, s:f, s:o}", "rank",
                   rank_number(recorded, &recorded->parts.items[use->device->part]), "device",
                   use->device->process - 1, "name", use->device->name, "busy_ns", use->busy,
                   "kernels", (json_int_t)use->kernel_count, "kernel_ns", use->kernels, "copies",
                   (json_int_t)use->copy_count, "copy_ns", use->copies, "bytes", use->bytes,
                   "hidden_copy_share", json_figure(use->hidden / use->copies));
}

json_t *describe_findings(const findings *found) {
  const trace *recorded = found->recorded;
  json_t *devices = json_array();
  VECTOR_FOREACH (use, &found->devices)
    json_array_append_new(devices, describe_device(recorded, use));
  json_t *ranks = is_merged(recorded) ? json_array() : NULL;
  VECTOR_FOREACH (rank, &found->ranks)
    json_array_append_new(ranks, describe_rank(rank));
  json_t *launches =
      json_pack("{s:I, s:f, s:f}", "count", (json_int_t)found->launches.count, "median_host_ns",
                found->launches.host_time, "mean_device_ns", found->launches.device_time);
  json_t *path = json_pack(
      "{s:o*, s:f, s:f, s:I, s:o}", "rank", rank_number(recorded, found->path.source), "length_ns",
      found->path.length, "dependences_only_ns", found->path.dependences_only, "operations",
      (json_int_t)found->path.operation_count, "sites", describe_costs(&found->path.sites, false));
  return json_pack(
      "{s:i, s:s, s:s, s:b, s:I, s:f, s:o*, s:o, s:{s:I, s:I}, s:o, s:o, s:o}", "version",
      REPORT_VERSION, "command", recorded->command, "policy", recorded->policy, "complete",
      recorded->complete, "operations", (json_int_t)recorded->operations.count, "run_ns",
      recorded->end - recorded->start, "ranks", ranks, "devices", devices, "edges", "device",
      (json_int_t)found->device_edges, "host", (json_int_t)found->host_edges, "launches", launches,
      "critical_path", path, "waits", describe_costs(&found->waits, true));
}
