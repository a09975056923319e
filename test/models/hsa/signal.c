/* Signals. Each knows the queued work that will lower it or look at it. */
#include "state.h"

#include <sys/param.h>

enum { SHORTEST_WAIT = 100000 }; /* nanoseconds; a shorter one counts as a poll */

model_signal *signal_new(hsa_signal_value_t value) {
  model_signal *signal = handle_new(sizeof *signal, HANDLE_SIGNAL);
  signal->value = value;
  return signal;
}

static model_signal *check(hsa_signal_t signal, const char *call) {
  return handle_check(signal.handle, HANDLE_SIGNAL, call);
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  REFUSABLE_CALL();
  MODEL_REQUIRE(!num_consumers && !consumers, "%s: a list of consumers is not modelled", __func__);
  signal->handle = (uintptr_t)signal_new(initial_value);
  model_note(EVENT_CREATE, "signal");
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                                   const hsa_agent_t *consumers, uint64_t attributes,
                                   hsa_signal_t *signal) {
  MODEL_REQUIRE(!attributes, "%s: attributes are not modelled", __func__);
  return hsa_signal_create(initial_value, num_consumers, consumers, signal);
}

static void require_idle(const model_signal *signal, const char *call) {
  MODEL_REQUIRE(!signal->producers, "%s: queued work has yet to complete the signal", call);
  MODEL_REQUIRE(!signal->consumers && !signal->sleepers, "%s: the signal is still awaited", call);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  REFUSABLE_CALL();
  model_signal *destroyed = check(signal, __func__);
  require_idle(destroyed, __func__);
  destroyed->handle.kind = HANDLE_DESTROYED;
  model_note(EVENT_DESTROY, "signal");
  return HSA_STATUS_SUCCESS;
}

model_signal *signal_produce(hsa_signal_t signal, const char *what) {
  if (!signal.handle)
    return NULL;
  model_signal *found = check(signal, what);
  MODEL_REQUIRE(found->value > found->producers++, "%s: its completion signal was not reset", what);
  found->stamper = NOT_STAMPED;
  model_note(EVENT_RECORD, "by=%s", what);
  return found;
}

model_signal *signal_consume(hsa_signal_t signal, const char *what) {
  if (!signal.handle)
    return NULL;
  model_signal *found = check(signal, what);
  found->consumers++;
  model_note(EVENT_ORDER, "by=%s", what);
  return found;
}

void signal_complete(model_signal *signal) {
  if (!signal)
    return;
  signal->ended = system_ticks();
  signal->producers--;
  signal->value--;
}

static void store(hsa_signal_t signal, hsa_signal_value_t value, const char *call) {
  RUNTIME_CALL();
  model_signal *found = check(signal, call);
  if (found->rings) {
    queue_ring(found->rings, value);
    return;
  }
  if (value > found->value || found->producers)
    require_idle(found, call);
  found->value = value;
  if (found->consumers || found->sleepers)
    model_wake();
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  store(signal, value, __func__);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  store(signal, value, __func__);
}

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  store(signal, value, __func__);
}

void hsa_signal_subtract_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  RUNTIME_CALL();
  check(signal, __func__)->value -= value;
  model_wake();
}

typedef struct signal_test {
  model_signal *signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t value;
} signal_test;

static bool passes(const void *argument) {
  const signal_test *test = argument;
  hsa_signal_value_t value = test->signal->value;
  if (test->condition == HSA_SIGNAL_CONDITION_EQ || test->condition == HSA_SIGNAL_CONDITION_NE)
    return (value == test->value) == (test->condition == HSA_SIGNAL_CONDITION_EQ);
  return (value < test->value) == (test->condition == HSA_SIGNAL_CONDITION_LT);
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal) {
  RUNTIME_CALL();
  signal_test test = {check(signal, __func__), HSA_SIGNAL_CONDITION_LT, 1};
  model_note(EVENT_POLL, "signal");
  model_poll(passes, &test);
  return test.signal->value;
}

/* A wait may return early, and some do. Taking it up again is still the same wait. */
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compare_value,
                                             uint64_t timeout_hint,
                                             hsa_wait_state_t wait_state_hint) {
  static _Thread_local uint64_t interrupted;
  RUNTIME_CALL();
  (void)wait_state_hint;
  signal_test test = {check(signal, __func__), condition, compare_value};
  bool resumes = interrupted == signal.handle;
  if (timeout_hint < SHORTEST_WAIT)
    model_note(EVENT_POLL, "signal");
  else if (!resumes)
    model_note(EVENT_WAIT, "signal");
  test.signal->sleepers++;
  if (resumes || model_random_below(8))
    model_wait_for(passes, &test, (int64_t)MIN(timeout_hint, MODEL_FOR_EVER));
  test.signal->sleepers--;
  interrupted = passes(&test) ? 0 : signal.handle;
  return test.signal->value;
}

typedef struct handler_call {
  model_operation operation;
  model_queue lane;
  signal_test test;
  hsa_amd_signal_handler handler;
  void *argument;
} handler_call;

static bool handler_is_ready(const model_operation *operation) {
  return passes(&((const handler_call *)operation)->test);
}

/* What the handler does may let its caller reuse the signal at once. */
static void run_handler(model_operation *operation) {
  handler_call *call = (handler_call *)operation;
  pthread_mutex_lock(&model_lock);
  hsa_signal_value_t value = call->test.signal->value;
  call->test.signal->consumers--;
  pthread_mutex_unlock(&model_lock);
  MODEL_REQUIRE(!call->handler(value, call->argument), "only handlers that run once are modelled");
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t cond,
                                          hsa_signal_value_t value, hsa_amd_signal_handler handler,
                                          void *arg) {
  REFUSABLE_CALL();
  handler_call *call = model_new(sizeof *call);
  *call = (handler_call){.operation = {.ready = handler_is_ready, .run = run_handler},
                         .test = {check(signal, __func__), cond, value},
                         .handler = handler,
                         .argument = arg};
  call->test.signal->consumers++;
  model_submit(&call->lane, &call->operation);
  return HSA_STATUS_SUCCESS;
}
