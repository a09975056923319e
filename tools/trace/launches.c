/* What a kernel or a copy costs the thread that queues it, and what it gives the device to do. */
#include "trace/trace.h"

static int compare_times(const void *left, const void *right) {
  return ORDER(*(const double *)left, *(const double *)right);
}

launch_costs measure_launches(const trace *recorded) {
  launch_costs result = {0};
  VECTOR(double) costs = {0};
  VECTOR_FOREACH (op, &recorded->operations) {
    unsigned launches = 0;
    for (uint32_t i = 0; i < op->span_count; i++)
      launches += on_device(&op->spans[i]);
    if (op->origin->activity == CREATE && !op->origin->blocking && launches) {
      *VECTOR_PUSH(&costs) = (op->origin->end - op->origin->start) / launches;
      result.count += launches;
      result.device_time += op->work;
    }
  }
  VECTOR_SORT(&costs, compare_times);
  if (costs.count) {
    result.host_time = costs.items[costs.count / 2];
    result.device_time /= (double)result.count;
  }
  free(costs.items);
  return result;
}
