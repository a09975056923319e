/* `sluice report`: what a trace says about overlap. Times are nanoseconds. */
#ifndef SLUICE_TOOLS_REPORT_H
#define SLUICE_TOOLS_REPORT_H

#include "trace/trace.h"

#include <jansson.h>

/* Each time is how long at least one such thing was running. */
typedef struct {
  const track *device;
  double busy, kernels, copies;
  double hidden; /* a copy and a kernel at once */
  double bytes;
  size_t kernel_count, copy_count;
} device_use;

typedef struct {
  const part *source;
  size_t operation_count;
  double start, end; /* from the start of the run */
  size_t device_count;
  double busy, copies, hidden; /* sums over its devices */
} rank_use;

typedef struct {
  const site *place;
  wait_reason reason; /* only of a wait */
  size_t count;
  double time;
} cost;

typedef VECTOR(cost) cost_list; /* the largest first */

typedef struct {
  double length;           /* through dependences and the waits of threads */
  double dependences_only; /* the length if no thread had waited */
  size_t operation_count;
  const part *source; /* null if it is empty */
  bool *includes;     /* for each operation */
  cost_list sites;
} critical_path;

typedef struct {
  const trace *recorded;
  VECTOR(device_use) devices;
  VECTOR(rank_use) ranks; /* of a merged trace */
  critical_path path;
  size_t device_edges, host_edges;
  launch_costs launches;
  cost_list waits; /* times are the mean over the ranks */
} findings;

/* findings.c */
findings examine(const trace *recorded);
void free_findings(findings *found);
int compare_costs(const void *left, const void *right);

/* path.c */
critical_path find_critical_path(const trace *recorded);

/* summary.c */
typedef struct {
  const char *cause, *remedy;
} advice;
extern const advice advice_for[REASONS];
void print_summary(const findings *found);

/* json.c, timeline.c, graph.c */
json_t *describe_findings(const findings *found);
/* `from` and `to` count from the trace's start. */
void draw_timeline(const findings *found, double from, double to, FILE *file);
void draw_graph(const findings *found, FILE *file);

#endif
