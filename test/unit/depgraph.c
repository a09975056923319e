#include "depgraph/depgraph.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

void heap_exhausted(void) {
  abort();
}

struct stream {
  char unused;
};

enum { NODES = 48, X = 8, Y = 16 };

static const depgraph_device gpu = {0, 0}, peer = {1, 0}, stranger = {2, 1};
static struct stream streams[NODES];
static depgraph graph;
static depgraph_node nodes[NODES];
static depgraph_effects effects;
static bool is_ready[NODES];

static int set_up(void **state) {
  (void)state;
  depgraph_init(&graph);
  depgraph_effects_init(&effects);
  memset(is_ready, 0, sizeof is_ready);
  return 0;
}

static void collect(void) {
  depgraph_node *ready;
  STAILQ_FOREACH (ready, &effects.ready, in_queue) {
    assert_false(is_ready[ready - nodes]);
    is_ready[ready - nodes] = true;
  }
  STAILQ_INIT(&effects.ready);
}

static void issue_at(int i, int stream, uint64_t position) {
  assert_true(is_ready[i]);
  depgraph_issued(&graph, &nodes[i], (token){&streams[stream], position}, &effects);
  collect();
}

static void issue(int i) {
  issue_at(i, i, 1);
}

static void complete(int i) {
  assert_true(is_ready[i]);
  depgraph_completed(&graph, &nodes[i], &effects);
  collect();
}

/* Whatever is left must be able to finish, and must leave nothing behind. */
static int tear_down(void **state) {
  (void)state;
  while (!TAILQ_EMPTY(&graph.nodes)) {
    depgraph_node *next = TAILQ_FIRST(&graph.nodes);
    while (next && !is_ready[next - nodes])
      next = TAILQ_NEXT(next, in_graph);
    assert_non_null(next);
    complete((int)(next - nodes));
  }
  assert_int_equal(graph.address_count, 0);
  depgraph_destroy(&graph);
  tokens_free(&effects.watch);
  return 0;
}

static void release(int i) {
  depgraph_release(&graph, &nodes[i], &effects);
  collect();
}

#define LIST(...)                                                                                  \
  ((depgraph_dependences){(depgraph_dependence[]){__VA_ARGS__},                                    \
                          COUNT_OF(((depgraph_dependence[]){__VA_ARGS__}))})
#define IN(x) {x, 0, DEPGRAPH_IN}
#define INOUT(x) {x, 0, DEPGRAPH_INOUT}
#define MUTEX(x) {x, 0, DEPGRAPH_MUTEXINOUTSET}
#define SET(x) {x, 0, DEPGRAPH_INOUTSET}
#define ALL {0, 0, DEPGRAPH_ALL_MEMORY}

static void add(int i, depgraph_device device, depgraph_dependences dependences) {
  depgraph_add(&graph, &nodes[i], device);
  depgraph_depend(&graph, &nodes[i], dependences, &effects);
  release(i);
}

static bool has_token(const token_set *set, int stream, uint64_t position) {
  TOKENS_FOREACH (each, set)
    if (each->stream == &streams[stream])
      return each->position == position;
  return false;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(a_device_edge_is_satisfied_by_issuing) {
  add(0, gpu, LIST(INOUT(X)));
  add(1, gpu, LIST(IN(X)));
  add(2, peer, LIST(IN(X)));
  assert_false(is_ready[1] || is_ready[2]);
  issue(0);
  assert_true(is_ready[1] && has_token(&nodes[1].waits, 0, 1));
  assert_true(is_ready[2] && has_token(&nodes[2].waits, 0, 1));
  assert_int_equal(effects.watch.count, 0);
  assert_int_equal(graph.device_edges, 2);
  assert_int_equal(graph.host_edges, 0);
}

TEST(a_host_edge_needs_completion_and_a_watcher) {
  add(0, gpu, LIST(INOUT(X)));
  add(1, DEPGRAPH_HOST, LIST(IN(X)));
  add(2, stranger, LIST(IN(X)));
  add(3, gpu, LIST(INOUT(X)));
  issue(0);
  assert_false(is_ready[1] || is_ready[2]);
  assert_true(has_token(&effects.watch, 0, 1));
  complete(0);
  assert_true(is_ready[1] && is_ready[2] && nodes[2].waits.count == 0);
  issue(2);
  complete(1);
  assert_false(is_ready[3]);
  complete(2);
  assert_true(is_ready[3]);
  assert_int_equal(graph.host_edges, 4);
}

TEST(only_the_latest_token_of_a_stream_is_waited_for) {
  for (int i = 0; i < 10; i++) {
    add(i, gpu, LIST(IN(X)));
    issue_at(i, i % 5, 1 + i);
  }
  add(10, gpu, LIST(INOUT(X)));
  assert_int_equal(nodes[10].waits.count, 5);
  for (int stream = 0; stream < 5; stream++)
    assert_true(has_token(&nodes[10].waits, stream, 6 + stream));
}

TEST(a_set_runs_side_by_side_between_its_neighbours) {
  add(0, gpu, LIST(IN(X)));
  add(1, gpu, LIST(SET(X)));
  add(2, gpu, LIST(SET(X)));
  add(3, gpu, LIST(IN(X)));
  assert_false(is_ready[1] || is_ready[2]);
  issue(0);
  issue(2);
  assert_false(is_ready[3]);
  issue(1);
  assert_int_equal(nodes[3].waits.count, 2);
}

TEST(a_mutex_goes_to_whoever_is_ready_first) {
  add(0, DEPGRAPH_HOST, LIST(INOUT(Y)));
  add(1, gpu, LIST(MUTEX(X), IN(Y)));
  add(2, gpu, LIST(MUTEX(X)));
  assert_true(is_ready[2]);
  complete(0);
  assert_false(is_ready[1]);
  issue(2);
  assert_true(is_ready[1] && has_token(&nodes[1].waits, 2, 1));
}

TEST(all_memory_spares_tasks_without_dependences) {
  add(0, gpu, (depgraph_dependences){0});
  add(1, gpu, LIST(IN(X)));
  add(2, gpu, LIST(ALL));
  add(3, gpu, LIST(IN(Y)));
  add(4, gpu, (depgraph_dependences){0});
  assert_true(is_ready[4] && !is_ready[2]);
  issue(1);
  assert_true(is_ready[2] && !is_ready[3]);
  issue(2);
  assert_true(is_ready[3]);
}

TEST(a_follower_holds_nobody_up) {
  add(0, gpu, LIST(INOUT(X)));
  add(1, gpu, LIST(INOUT(Y)));
  depgraph_add(&graph, &nodes[2], DEPGRAPH_HOST);
  depgraph_follow(&graph, &nodes[2], LIST(INOUT(X)), &effects);
  release(2);
  add(3, gpu, LIST(INOUT(X)));
  issue(0);
  assert_true(is_ready[3] && !is_ready[2]);
  complete(0);
  assert_true(is_ready[2]);
}

TEST(following_a_range_watches_only_the_ends_of_its_chains) {
  add(0, gpu, LIST(INOUT(Y)));
  for (int i = 1; i <= 3; i++)
    add(i, gpu, LIST(INOUT(X)));
  depgraph_add(&graph, &nodes[4], DEPGRAPH_HOST);
  depgraph_follow_range(&graph, &nodes[4], nodes[1].sequence, UINT64_MAX, &effects);
  release(4);
  assert_true(nodes[3].watched && !nodes[2].watched && !nodes[1].watched && !nodes[0].watched);
  for (int i = 1; i <= 3; i++) {
    assert_false(is_ready[4]);
    complete(i);
  }
  assert_true(is_ready[4]);
}

TEST(a_writer_stands_for_earlier_outside_siblings_only) {
  const depgraph_dependence x = INOUT(X), y = INOUT(Y);
  add(0, gpu, LIST(INOUT(X), IN(Y)));
  assert_true(depgraph_implies_outside(&graph, x) && !depgraph_implies_outside(&graph, y));
  assert_false(depgraph_note_outside(&graph, LIST(IN(Y))));
  assert_true(depgraph_note_outside(&graph, LIST(IN(X))));
  assert_false(depgraph_implies_outside(&graph, x));
  add(1, gpu, LIST(INOUT(X)));
  assert_true(depgraph_implies_outside(&graph, x));
  assert_true(depgraph_note_outside(&graph, LIST(ALL)));
  assert_false(depgraph_implies_outside(&graph, x));
}

/* Random graphs, against the specification's pairwise rules. A node's `after` is the set of nodes
 * that had completed before it became ready, or that its tokens imply. */
static struct {
  depgraph_dependence list[3];
  size_t count;
  uint64_t after;
  enum { WAITING, ISSUED, COMPLETED } state;
} random_nodes[NODES];

static uint8_t kind_on(int i, uintptr_t address) {
  uint8_t kind = 0;
  for (size_t d = 0; d < random_nodes[i].count; d++) {
    const depgraph_dependence *each = &random_nodes[i].list[d];
    if (each->kind == DEPGRAPH_ALL_MEMORY)
      return DEPGRAPH_INOUT;
    if (each->address == address)
      kind = kind && kind != each->kind ? DEPGRAPH_INOUT : each->kind;
  }
  return kind;
}

enum { ADDRESSES = 4 };

static void check_pair(int earlier, int later) {
  bool forward = random_nodes[later].after >> earlier & 1;
  bool backward = random_nodes[earlier].after >> later & 1;
  for (uintptr_t address = 1; address <= ADDRESSES; address++) {
    uint8_t first = kind_on(earlier, address), second = kind_on(later, address);
    if (first && second && (first != second || first == DEPGRAPH_INOUT))
      assert_true(forward);
    else if (first && first == second && first == DEPGRAPH_MUTEXINOUTSET)
      assert_true(forward || backward);
  }
}

static void add_random(int i, unsigned *seed) {
  static const uint8_t kinds[] = {
      DEPGRAPH_IN,           DEPGRAPH_IN, DEPGRAPH_INOUT, DEPGRAPH_INOUTSET, DEPGRAPH_MUTEXINOUTSET,
      DEPGRAPH_MUTEXINOUTSET};
  const depgraph_device devices[] = {gpu, gpu, peer, stranger, DEPGRAPH_HOST};
  random_nodes[i].state = WAITING;
  random_nodes[i].count = rand_r(seed) % 4;
  for (size_t d = 0; d < random_nodes[i].count; d++)
    random_nodes[i].list[d] = (depgraph_dependence){
        1 + rand_r(seed) % ADDRESSES, 0,
        rand_r(seed) % 40 ? kinds[rand_r(seed) % COUNT_OF(kinds)] : DEPGRAPH_ALL_MEMORY};
  add(i, devices[rand_r(seed) % COUNT_OF(devices)],
      (depgraph_dependences){random_nodes[i].list, random_nodes[i].count});
}

/* Nodes are retired in any order, as they are when they lie on different streams. */
static void advance_random(int i, uint64_t *finished, int *retired) {
  if (random_nodes[i].state == WAITING && is_ready[i]) {
    random_nodes[i].after = *finished;
    TOKENS_FOREACH (wait, &nodes[i].waits) {
      ptrdiff_t predecessor = wait->stream - streams;
      random_nodes[i].after |= random_nodes[predecessor].after | (uint64_t)1 << predecessor;
    }
    random_nodes[i].state = ISSUED;
    if (nodes[i].device.number >= 0)
      issue(i);
  } else if (random_nodes[i].state == ISSUED) {
    *finished |= random_nodes[i].after | (uint64_t)1 << i;
    random_nodes[i].state = COMPLETED;
    ++*retired;
    complete(i);
  }
}

TEST(random_graphs_keep_every_required_order) {
  for (unsigned round = 1; round <= 2000; round++) {
    unsigned seed = round;
    uint64_t finished = 0;
    memset(is_ready, 0, sizeof is_ready);
    for (int added = 0, retired = 0, steps = 0; retired < NODES; steps++) {
      assert_in_range(steps, 0, 1000000);
      if (added < NODES && (!added || rand_r(&seed) % (1 + round % 16) == 0))
        add_random(added++, &seed);
      else
        advance_random(rand_r(&seed) % added, &finished, &retired);
    }
    for (int later = 0; later < NODES; later++)
      for (int earlier = 0; earlier < later; earlier++)
        check_pair(earlier, later);
    assert_int_equal(graph.address_count, 0);
  }
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
  const struct CMUnitTest tests[] = {
      CASE(a_device_edge_is_satisfied_by_issuing),
      CASE(a_host_edge_needs_completion_and_a_watcher),
      CASE(only_the_latest_token_of_a_stream_is_waited_for),
      CASE(a_set_runs_side_by_side_between_its_neighbours),
      CASE(a_mutex_goes_to_whoever_is_ready_first),
      CASE(all_memory_spares_tasks_without_dependences),
      CASE(a_follower_holds_nobody_up),
      CASE(following_a_range_watches_only_the_ends_of_its_chains),
      CASE(a_writer_stands_for_earlier_outside_siblings_only),
      CASE(random_graphs_keep_every_required_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
