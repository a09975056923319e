/* Seeded random programs against a sequential oracle. docs/testing.md lists the settings.
 *
 * The graphs run in a child process. If it computes a wrong result, crashes or hangs, further
 * children try ever smaller parts of the graph that it had reached. */
#include "child.h"
#include "random_run.h"

#include <sys/resource.h>
#include <sys/syscall.h>

enum { LONGEST_GRAPH = 100000, SHRINK_SECONDS = 60, SHRINK_PATIENCE = 2, MOST_REPEATS = 4096 };

/* A fault for the child to commit, which shows that one would be noticed and shrunk. */
enum planted { NO_FAULT, WRONG_RESULT, HANG };

struct run {
  long seed, graphs, length, threads, repeats, patience, planted;
  const char *kept; /* '0' for each operation to leave out */
};

static struct operation operations[LONGEST_GRAPH];

static struct run run_from_environment(void) {
  struct run run = {.seed = number_from_environment("RANDOM_SEED", 1),
                    .graphs = number_from_environment("RANDOM_GRAPHS", 60),
                    .length = number_from_environment("RANDOM_OPERATIONS", 200),
                    .threads = number_from_environment("RANDOM_THREADS", -1),
                    .repeats = number_from_environment("RANDOM_REPEATS", 1),
                    .patience = number_from_environment("RANDOM_SECONDS", CASE_SECONDS),
                    .planted = number_from_environment("RANDOM_PLANTED", NO_FAULT),
                    .kept = getenv("RANDOM_KEPT") ? getenv("RANDOM_KEPT") : ""};
  if (run.graphs < 1 || run.repeats < 1 || run.patience < 1 || run.length < 1 ||
      run.length > LONGEST_GRAPH || run.threads > MOST_THREADS) {
    printf("RANDOM_GRAPHS, RANDOM_REPEATS and RANDOM_SECONDS must be positive, RANDOM_OPERATIONS "
           "from 1 to %d, and RANDOM_THREADS at most %d\n",
           LONGEST_GRAPH, MOST_THREADS);
    exit(2);
  }
  return run;
}

static struct graph make_graph(const struct run *run, long seed) {
  struct graph graph = {.length = run->length, .operations = operations};
  generate(&graph, seed, run->threads);
  const long listed = strlen(run->kept);
  graph.length = 0;
  for (long i = 0; i < run->length; i++) {
    if (i < listed && run->kept[i] == '0')
      continue;
    struct operation kept = operations[i];
    for (long inner = i + 1; inner <= i + operations[i].body && inner < listed; inner++)
      kept.body -= run->kept[inner] == '0';
    operations[graph.length++] = kept;
  }
  return graph;
}

/* Either fault needs a reader with an odd key. */
static void commit_planted_fault(const struct graph *graph, enum planted fault) {
  for (int i = 0; fault != NO_FAULT && i < graph->length; i++) {
    if (operations[i].kind != IN || operations[i].key % 2 == 0)
      continue;
    running_reports[i] = fault == WRONG_RESULT ? ~running_reports[i] : running_reports[i];
    while (fault == HANG && ualarm(1000, 0) != (useconds_t)-1)
      pause();
  }
}

/* libomp's waits spin to the end of their time slice, and a short one also gives more orders of
 * events. Linux honours the request from 6.12 on. */
static void ask_for_short_time_slices(void) {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
  } request = {.size = sizeof request, .nice = getpriority(PRIO_PROCESS, 0), .slice_ns = 100000};
  syscall(SYS_sched_setattr, 0, &request, 0);
}

/* Its output starts with the seed that it has reached. */
CHILD(run_graphs) {
  static unsigned reports[2 * LONGEST_GRAPH];
  static struct oracle oracle;
  const struct run run = run_from_environment();
  ask_for_short_time_slices();
  pthread_t outsider;
  if (pipe(outside_steps) || pthread_create(&outsider, NULL, make_outside_steps, NULL))
    abort();
  int team = 0;
  for (long i = 0; i < run.graphs * run.repeats && !failed_checks; i++) {
    const long seed = run.seed + i / run.repeats;
    lseek(STDOUT_FILENO, 0, SEEK_SET);
    dprintf(STDOUT_FILENO, "%-20ld\n", seed);
    struct graph graph = make_graph(&run, seed);
    if (graph.threads > 1 && graph.threads < team)
      let_workers_leave();
    team = graph.threads > 1 ? graph.threads : team;
    alarm(run.patience);
    predict(&oracle, &graph, reports + graph.length);
    run_graph(&graph, reports);
    commit_planted_fault(&graph, run.planted);
    check_results(&graph, &oracle);
  }
  close(outside_steps[1]);
  pthread_join(outsider, NULL);
}

static bool passes(const struct run *run, struct outcome *outcome) {
  static char kept[LONGEST_GRAPH + 32];
  const char *const names[] = {"SEED",    "GRAPHS",  "OPERATIONS", "THREADS",
                               "REPEATS", "SECONDS", "PLANTED"};
  const long values[] = {run->seed,    run->graphs,   run->length, run->threads,
                         run->repeats, run->patience, run->planted};
  enum { NUMBERS = sizeof values / sizeof *values };
  char numbers[NUMBERS][48];
  const char *settings[NUMBERS + 2] = {kept};
  snprintf(kept, sizeof kept, "RANDOM_KEPT=%s", run->kept);
  for (int i = 0; i < NUMBERS; i++) {
    snprintf(numbers[i], sizeof numbers[i], "RANDOM_%s=%ld", names[i], values[i]);
    settings[i + 1] = numbers[i];
  }
  alarm(0); /* the child has its own */
  spawn_child(outcome, "run_graphs", settings);
  return outcome->status == 0 && !outcome->err[0];
}

/* Most failures need luck. Finds a number of repeats that is likely to bring this one back. */
static bool recurs(struct run *run) {
  enum { FACTOR = 4 };
  struct outcome outcome;
  const time_t deadline = time(NULL) + SHRINK_SECONDS / FACTOR;
  run->patience = SHRINK_PATIENCE;
  while (run->repeats <= MOST_REPEATS && time(NULL) < deadline) {
    const bool failed = !passes(run, &outcome);
    run->repeats *= FACTOR;
    if (failed)
      return true;
  }
  return false;
}

/* Cuts out ever smaller pieces of one graph, and keeps each cut that leaves it failing. Returns the
 * run of what is left. */
static struct run shrink(struct run run) {
  static char kept[LONGEST_GRAPH + 1], tried[LONGEST_GRAPH + 1];
  struct outcome outcome;
  const time_t deadline = time(NULL) + SHRINK_SECONDS;
  memset(kept, '1', run.length);
  memcpy(kept, run.kept, strnlen(run.kept, run.length));
  kept[run.length] = 0;
  run.kept = tried;
  for (long piece = (run.length + 1) / 2; piece > 0; piece /= 2)
    for (long end = run.length; end > 0 && time(NULL) < deadline; end -= piece) {
      const long start = end > piece ? end - piece : 0;
      memcpy(tried, kept, run.length + 1);
      memset(tried + start, '0', end - start);
      if (strcmp(tried, kept) != 0 && !passes(&run, &outcome))
        memcpy(kept, tried, run.length);
    }
  run.kept = kept;
  return run;
}

static struct run failed_graph(struct run run, const struct outcome *outcome) {
  run.seed = outcome->out[0] ? strtol(outcome->out, NULL, 10) : run.seed;
  run.graphs = 1;
  return run;
}

static void print_run(const struct run *run) {
  printf("\n  RANDOM_SEED=%ld RANDOM_GRAPHS=1 RANDOM_OPERATIONS=%ld RANDOM_THREADS=%ld "
         "RANDOM_REPEATS=%ld RANDOM_KEPT=%s\n",
         run->seed, run->length, run->threads, run->repeats, run->kept);
  fflush(stdout);
}

CASE(random_graphs_match_the_oracle) {
  static unsigned reports[LONGEST_GRAPH];
  static struct oracle oracle;
  struct run run = run_from_environment();
  struct outcome outcome;
  if (CHECK(passes(&run, &outcome)))
    return;
  show_outcome(&outcome);
  printf("\n  %s:", outcome.status == -SIGALRM ? "it hung in" : "it failed in");
  run = failed_graph(run, &outcome);
  print_run(&run);
  if (!recurs(&run)) {
    printf("  that graph alone did not fail again");
    return;
  }
  run = shrink(run);
  printf("  the smallest part that was seen to fail:");
  print_run(&run);
  struct graph graph = make_graph(&run, run.seed);
  predict(&oracle, &graph, reports);
  print_graph(&graph);
}

CASE(a_wrong_result_or_a_hang_shrinks_to_its_cause) {
  SKIP_UNLESS(!getenv("MODEL_TWIN"), "a driver model adds nothing but time");
  for (enum planted fault = WRONG_RESULT; fault <= HANG; fault++) {
    struct run run = {1, 100, 4, 0, 1, CASE_SECONDS, fault, ""};
    struct outcome outcome;
    CHECK(!passes(&run, &outcome));
    CHECK_EQ(outcome.status, fault == HANG ? -SIGALRM : 1);
    run = failed_graph(run, &outcome);
    CHECK(recurs(&run));
    run = shrink(run);
    CHECK_EQ(make_graph(&run, run.seed).length, 1);
    CHECK(operations[0].key % 2 && operations[0].kind == IN);
  }
}
