/* The replay engine, on graphs whose schedules can be worked out by hand and on random ones. */
#include "sluice/replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1000000, MEGABYTE = 1000000 };

static sluice_replay_operation operations[MOST];
static sluice_replay_edge edges[2 * MOST];
static sluice_replay_graph graph = {.operations = operations, .edges = edges};
static sluice_replay_machine machine;
static int failures;

#define CHECK_EQ(actual, expected) check(actual, expected, #actual, __LINE__)
#define CHECK(condition) check(!!(condition), 1, #condition, __LINE__)

static void check(unsigned long long actual, unsigned long long expected, const char *text,
                  int line) {
  if (actual != expected && failures++ < 20)
    printf("line %d: %s is %llu, expected %llu\n", line, text, actual, expected);
}

static void begin(uint32_t streams) {
  graph.operation_count = graph.edge_count = 0;
  machine = (sluice_replay_machine){.streams = streams, .copy_engines = 2, .bytes_per_ns = 1};
}

static uint32_t add(sluice_replay_operation added) {
  operations[graph.operation_count] = added;
  return graph.operation_count++;
}

static uint32_t add_kernel(uint64_t ns) {
  return add((sluice_replay_operation){.site = ns, .run_ns = ns});
}

static uint32_t after(uint32_t from, uint32_t to) {
  edges[graph.edge_count++] = (sluice_replay_edge){from, to};
  return to;
}

static sluice_replay_result replay(const char *policy) {
  sluice_replay_result result = {0};
  const char *cause = sluice_replay(SLUICE_REPLAY_ABI, &graph, &machine, policy, &result);
  if (cause && failures++ < 20)
    puts(cause);
  return result;
}

static void a_chain_pays_for_its_edges(void) {
  begin(4);
  machine.launch_ns = 10, machine.event_ns = 7, machine.wake_ns = 300;
  for (uint32_t last = add_kernel(1000); graph.operation_count < 10;)
    last = after(last, add_kernel(1000));
  CHECK_EQ(replay("chain").makespan_ns, 10 + 10000 + 300);
  CHECK_EQ(replay("chain").lower_bound_ns, 10000);
  CHECK_EQ(replay("chain").events, 0);
  CHECK_EQ(replay("chain").device_edges, 9);
  CHECK_EQ(replay("round-robin").makespan_ns, 10 + 10000 + 9 * 7 + 300);
  CHECK_EQ(replay("round-robin").events, 9);
  CHECK_EQ(replay("host-wait").makespan_ns, 10 * (10 + 1000 + 300));
  CHECK_EQ(replay("host-wait").host_edges, 9);
  CHECK_EQ(replay("serial").makespan_ns, 10 * (10 + 1000 + 300));
}

static void independent_work_spreads(void) {
  begin(4);
  for (int i = 0; i < 12; i++)
    add_kernel(1000);
  CHECK_EQ(replay("chain").makespan_ns, 3000);
  CHECK_EQ(replay("chain").work_bound_ns, 3000);
  CHECK_EQ(replay("chain").critical_path_ns, 1000);
  CHECK_EQ(replay("serial").makespan_ns, 12000);
}

static void copies_overlap_as_engines_allow(void) {
  begin(1);
  for (int i = 0; i < 10; i++)
    add((sluice_replay_operation){.run_ns = MEGABYTE, .bytes_in = MEGABYTE, .bytes_out = MEGABYTE});
  CHECK_EQ(replay("chain").makespan_ns, 12 * MEGABYTE);
  machine.copy_engines = 1;
  CHECK_EQ(replay("chain").makespan_ns, 20 * MEGABYTE);
  CHECK_EQ(replay("chain").lower_bound_ns, 20 * MEGABYTE);
}

/* The long kernel comes last. critical-path needs one round to measure it. */
static void critical_path_learns(void) {
  begin(2);
  for (int round = 0; round < 10; round++) {
    for (int i = 0; i < 4; i++)
      add_kernel(100000);
    add_kernel(400000);
    add((sluice_replay_operation){.kind = SLUICE_REPLAY_WAIT_ALL});
  }
  CHECK_EQ(replay("chain").makespan_ns, 10 * 600000);
  CHECK_EQ(replay("critical-path").makespan_ns, 600000 + 9 * 400000);
  CHECK_EQ(replay("critical-path").lower_bound_ns, 10 * 400000);
}

static void the_host_takes_part(void) {
  begin(2);
  machine.wake_ns = 5;
  uint32_t last = add_kernel(100);
  last = after(last, add((sluice_replay_operation){.kind = SLUICE_REPLAY_HOST_TASK, .run_ns = 50}));
  last = after(last, add((sluice_replay_operation){.thread = 1, .run_ns = 100}));
  after(last, add((sluice_replay_operation){.kind = SLUICE_REPLAY_WAIT}));
  add((sluice_replay_operation){.kind = SLUICE_REPLAY_BLOCKING, .think_ns = 1000, .run_ns = 20});
  add_kernel(10);
  CHECK_EQ(replay("chain").makespan_ns, 105 + 50 + 105 + 1000 + 25 + 15);
  CHECK_EQ(replay("chain").lower_bound_ns, 100 + 50 + 100 + 1000 + 20 + 10);
}

static uint32_t pick(uint32_t choices) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 33) % choices;
}

static void add_random_graph(uint32_t count, uint32_t threads, uint32_t one_odd_in) {
  for (uint32_t i = 0; i < count; i++) {
    sluice_replay_operation added = {0};
    added.kind = pick(one_odd_in) ? SLUICE_REPLAY_DEFERRED : pick(5);
    added.device = pick(2);
    added.thread = pick(threads);
    added.site = pick(8);
    added.think_ns = pick(200);
    added.run_ns = pick(5) ? pick(50000) : 0;
    added.bytes_in = pick(4) ? 0 : pick(100000);
    added.bytes_out = pick(4) ? 0 : pick(100000);
    add(added);
    for (uint32_t left = i ? pick(3) : 0; left; left--)
      after(i - 1 - pick(i < 20 ? i : 20), i);
  }
}

/* An operation that was never run would let the makespan fall under the bound. */
static void check_against_the_bound(const char *policy) {
  sluice_replay_result first = replay(policy), second = replay(policy);
  CHECK(first.makespan_ns >= first.lower_bound_ns);
  CHECK(memcmp(&first, &second, sizeof first) == 0);
}

static void random_graphs_repeat_and_keep_the_bound(const char *users_policy) {
  for (int round = 0; round < 200; round++) {
    begin(1 + pick(6));
    machine.copy_engines = 1 + pick(4);
    if (round % 2)
      machine.launch_ns = pick(3000), machine.event_ns = pick(2000), machine.wake_ns = pick(9000);
    uint32_t threads = 1 + pick(3);
    add_random_graph(round % 50 ? 1 + pick(200) : 10000, threads, round % 50 ? 8 : 100000);
    for (size_t i = 0; sluice_policy_name(i); i++)
      check_against_the_bound(sluice_policy_name(i));
    check_against_the_bound(users_policy);
  }
}

static void a_million_tasks(void) {
  begin(8);
  add_random_graph(MOST, 1, 100000);
  check_against_the_bound("chain");
}

static void check_refusal(uint32_t abi, const char *policy, const char *words) {
  sluice_replay_result result;
  const char *cause = sluice_replay(abi, &graph, &machine, policy, &result);
  if ((!cause || !strstr(cause, words)) && ++failures)
    printf("expected '%s', got '%s'\n", words, cause ? cause : "no refusal");
}

static void bad_input_gets_a_sentence(void) {
  begin(1);
  CHECK_EQ(replay(NULL).makespan_ns, 0);
  check_refusal(99, "chain", "interface 99");
  check_refusal(SLUICE_REPLAY_ABI, "best", "chain, round-robin");
  machine.bytes_per_ns = 0;
  check_refusal(SLUICE_REPLAY_ABI, "chain", "bandwidth");
  begin(33);
  check_refusal(SLUICE_REPLAY_ABI, "chain", "1 to 32 streams");
  begin(1);
  after(add_kernel(1), 1);
  check_refusal(SLUICE_REPLAY_ABI, "chain", "from 0 to 1");
  add_kernel(UINT64_MAX);
  check_refusal(SLUICE_REPLAY_ABI, "chain", "30 years");
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  a_chain_pays_for_its_edges();
  independent_work_spreads();
  copies_overlap_as_engines_allow();
  critical_path_learns();
  the_host_takes_part();
  random_graphs_repeat_and_keep_the_bound(argv[1]);
  a_million_tasks();
  bad_input_gets_a_sentence();
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
