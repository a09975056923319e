#include "sched/steering.h"

#include "base/lock.h"
#include "base/thread.h"
#include "device/numbers.h"
#include "policy/builtin.h"
#include "policy/placer.h"
#include "policy/select.h"
#include "sched/order.h"
#include "sched/progress.h"
#include "sched/watchdog.h"
#include "trace/timing.h"

struct steering steering = {.nodes = true};

static placer placers[MOST_DEVICES]; /* each under its device's lock */

/* Nodes that need no help from the program to be issued. New ones go to the current count, so that
 * waiting for the other to reach 0 comes to an end. */
static atomic_size_t unissued[2];
static atomic_uint current_count;
static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER; /* for that wait */

/* The operation that this thread is issuing. */
static _Thread_local struct issuing {
  traced op;
  uint64_t remaining_ns;
  bool timed;
} issuing;

/* The collector of times may have been holding a lock. */
static void forget_after_fork(void) {
  steering.times = false;
  unissued[0] = unissued[1] = 0;
  one_at_a_time = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  order_forget();
}

static void start_once(void) {
  sluice_policy *policy = &steering.policy;
  if (policy_select(settings.policy, policy))
    report_fatal("SLUICE_POLICY: %s", failure_cause());
  if (settings.trace && trace_start(settings.trace, policy->name))
    report_fatal("SLUICE_TRACE: %s", failure_cause());
  if (settings.watchdog_ms)
    watchdog_init();
  if (pthread_atfork(NULL, NULL, forget_after_fork))
    heap_exhausted();
  steering.lanes = policy->choose_stream != policy_chain.choose_stream || policy->measures;
  steering.orders = policy_orders(policy);
  steering.times = tracing || policy->measures;
  atomic_store_explicit(&steering.nodes,
                        steering.orders || steering.times || policy->host_edges ||
                            settings.watchdog_ms,
                        memory_order_release);
}

bool steering_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  return steering.nodes;
}

depgraph_device steering_place(const operation *op) {
  return steering.policy.host_edges ? DEPGRAPH_HOST : op->device->descriptor;
}

/* Runs of one kernel are comparable if their loops are about as long. */
static uint64_t kernel_key(const operation *op) {
  if (op->construct.kind != CONSTRUCT_TARGET)
    return 0;
  return (uintptr_t)op->launch.kernel ^ (uint64_t)__builtin_clzll(op->launch.trip_count | 1) << 56;
}

uint64_t steering_expected_ns(const operation *op) {
  return kernel_key(op) ? duration_expected(&kernel_durations, kernel_key(op)) : 0;
}

void steering_adopt(struct node *node, const operation *op, traced in_trace, bool may_be_held) {
  node->vertex.device = steering_place(op);
  node->is_steered = true;
  node->steered = (struct steered){.op = in_trace};
  if (steering.orders)
    node->steered.number = order_next_number();
  if (!may_be_held && (steering.orders || steering.policy.host_edges)) {
    node->steered.unissued = &unissued[current_count % 2];
    ++*node->steered.unissued;
  }
}

void steering_catch_up(void) {
  enum { NAP_MICROSECONDS = 100 };
  if (steering.orders)
    order_rest();
  lock(&one_at_a_time);
  for (const atomic_size_t *earlier = &unissued[current_count++ % 2]; *earlier;)
    usleep(NAP_MICROSECONDS);
  unlock(&one_at_a_time);
}

static void end_issuing(struct issuing outer, bool was_queued) {
  if (was_queued && issuing.op.id && !issuing.timed)
    trace_without_steps(issuing.op);
  issuing = outer;
}

bool steering_issue(struct node *node, issued *result) {
  struct steered *steered = &node->steered;
  struct issuing outer = issuing;
  issuing = (struct issuing){.op = tracing ? steered->op : (traced){0},
                             .remaining_ns = steering.orders ? steered->remaining_ns : 0};
  if (issuing.op.id && steered->delayed_since_ns)
    trace_delay(steered->op, steered->delayed_for, steered->delayed_since_ns);
  bool completed = progress_issue(&node->operation, &node->vertex.waits, result);
  if (issuing.op.id && result->outcome != ISSUE_QUEUED) {
    steered->delayed_for = result->outcome == ISSUE_CROWDED ? WAIT_ADMISSION : WAIT_HOST_DATA;
    steered->delayed_since_ns = monotonic_ns();
  }
  end_issuing(outer, result->outcome == ISSUE_QUEUED);
  if (settings.watchdog_ms && result->outcome == ISSUE_QUEUED)
    watchdog_note_issue(&node->operation, result->token);
  if (steered->unissued && result->outcome == ISSUE_QUEUED)
    --*steered->unissued;
  return completed;
}

sluice_status steering_run_blocking(const operation *op, sluice_status (*run)(const operation *)) {
  struct issuing outer = issuing;
  uint64_t since = tracing ? monotonic_ns() : 0;
  traced in_trace = {0};
  if (tracing && !op->is_internal)
    in_trace = trace_operation(op, 0, DEPGRAPH_HOST, (depgraph_dependences){0});
  issuing = (struct issuing){.op = in_trace};
  bool took_turn = !op->is_internal && order_take_turn();
  sluice_status status = settings.watchdog_ms ? watchdog_run_blocking(op, run) : run(op);
  end_issuing(outer, true);
  if (in_trace.id)
    trace_created(in_trace, op->device->descriptor.number, true, since);
  if (took_turn)
    order_end_own_turn();
  return status;
}

unsigned steering_choose_lane(const schedule *scheduled, enum stream_role role,
                              const token_set *predecessors) {
  const plan *planned = &scheduled->plan;
  const struct device *device = planned->operation->device;
  lane_request request = {&steering.policy, device,           role,
                          predecessors,     thread_ordinal(), .remaining_ns = issuing.remaining_ns};
  if (steering.policy.measures) {
    request.now_ns = monotonic_ns();
    request.expected_ns =
        role == ROLE_COMPUTE
            ? steering_expected_ns(planned->operation)
            : total_bytes(role == ROLE_COPY_IN ? &planned->inbound : &planned->outbound) /
                  GUESSED_BYTES_PER_NS;
  }
  return placer_choose(&placers[device->descriptor.number], &request);
}

static void report_untimed(const struct device *device) {
  static atomic_flag said = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&said))
    report("the %s plugin cannot time its work, so kernels and copies on device %d go unmeasured",
           device->plugin->name, device->descriptor.number);
}

sluice_status steering_time_phase(const schedule *scheduled, enum phase_name name) {
  enum { COLLECT_EVERY = 64 };
  const plan *planned = &scheduled->plan;
  const operation *op = planned->operation;
  const struct phase *phase = &scheduled->phases[name];
  const transfers *copies[PHASES] = {&planned->inbound, &planned->across, &planned->outbound};
  bool has_kernel = op->construct.kind == CONSTRUCT_TARGET;
  bool is_kernel = has_kernel && name == PHASE_MAIN,
       measured = is_kernel && steering.policy.measures;
  if (!measured && !(issuing.op.id && (is_kernel || copies[name]->count)))
    return SLUICE_OK;
  if (!op->device->plugin->time) {
    report_untimed(op->device);
    return SLUICE_OK;
  }
  /* While there is a trace, its writer collects. */
  if (!tracing && phase->first % COLLECT_EVERY == 0)
    timing_collect(NULL);
  static const enum step_kind copy_kinds[PHASES] = {STEP_COPY_IN, STEP_COPY_ACROSS, STEP_COPY_OUT};
  issuing.timed = true;
  timed_step step = {.op = issuing.op,
                     .bytes = total_bytes(copies[name]),
                     .kernel = measured ? kernel_key(op) : 0,
                     .kind = is_kernel ? STEP_KERNEL : copy_kinds[name],
                     .parts = !!planned->inbound.count + (has_kernel || planned->across.count) +
                              !!planned->outbound.count};
  return timing_add(phase->stream, phase->steps, &step);
}
