/* Turns the scheduler's calls into records. */
#include "trace/front.h"
#include "trace/log.h"
#include "trace/site.h"

struct trace_front trace_front;

traced trace_operation(const operation *op, uint64_t siblings, depgraph_device place,
                       depgraph_dependences dependences) {
  static const char *const names[] = {
      [CONSTRUCT_TARGET] = "target",       [CONSTRUCT_ENTER_DATA] = "enter_data",
      [CONSTRUCT_EXIT_DATA] = "exit_data", [CONSTRUCT_UPDATE] = "update",
      [CONSTRUCT_COPY] = "memcpy",         [CONSTRUCT_INTEROP] = "interop",
  };
  const construct *made = &op->construct;
  const char *kernel = made->kind == CONSTRUCT_TARGET ? made->kernel_name : NULL;
  record added = {.type = RECORD_OPERATION,
                  .op.site = site_of(names[made->kind], made->where, kernel),
                  .place = place,
                  .dependence_count = dependences.count,
                  .siblings = siblings};
  trace_front.note_operation(op->deferred ? added.op.site : NULL);
  return (traced){log_append(&added, dependences.items), added.op.site};
}

void trace_created(traced created, int device, bool blocking, uint64_t since_ns) {
  record added = {.type = RECORD_CREATE,
                  .blocking = blocking,
                  .op = created,
                  .place.number = device,
                  .start_ns = since_ns,
                  .end_ns = monotonic_ns()};
  log_append(&added, NULL);
}

void trace_without_steps(traced issued_op) {
  log_append(&(record){.type = RECORD_NO_STEPS, .op = issued_op}, NULL);
}

void trace_delay(traced delayed, enum trace_reason reason, uint64_t since_ns) {
  record added = {.type = RECORD_DELAY,
                  .reason = reason,
                  .op = delayed,
                  .start_ns = since_ns,
                  .end_ns = monotonic_ns()};
  log_append(&added, NULL);
}

void trace_unnamed_wait(bool for_all, uint64_t since_ns) {
  trace_front.unnamed_wait(for_all, since_ns);
}

void trace_siblings_done(void) {
  trace_front.siblings_done();
}
