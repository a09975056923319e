/* Seeded random programs against a sequential oracle.
 *
 * RANDOM_SEED is the first seed, RANDOM_GRAPHS how many to try, and RANDOM_OPERATIONS the length of
 * each graph. A wrong result prints its seed and the shortest failing graph that was found; a crash
 * or a hang prints its seed. */
#include "random_graph.h"

enum { GRAPH_DELAY = SLOW / 8, MOST_HOLDS = 8, SHRINK_TRIES = 8, LONGEST_GRAPH = 1000000 };

static unsigned memory[LANES][VARIABLES][WORDS];

/* What one operation works on. Tasks copy it. */
struct task {
  unsigned *words, *report;
  const unsigned *input;
  unsigned key;
  int device, first, count, delay;
};

/* The detached tasks that a thread has yet to fulfil. */
struct holds {
  int count;
  omp_event_handle_t events[MOST_HOLDS];
};

static void release(struct holds *holds) {
  while (holds->count)
    omp_fulfill_event(holds->events[--holds->count]);
}

#pragma omp begin declare target
static void write_words(unsigned *words, int count, const unsigned *input, unsigned key,
                        int delay) {
  key += digest(input);
  for (int i = 0; i < count; i++)
    slow_step(&words[i], key, i == 0 ? delay : SHORT);
}

static void slow_add(unsigned *word, unsigned key, int delay) {
  unsigned before = *(volatile unsigned *)word;
  linger(delay);
  *word = before + key;
}

static unsigned slow_digest(const unsigned *words, int delay) {
  linger(delay);
  return digest(words);
}
#pragma omp end declare target

#define UNPACK(task)                                                                               \
  __attribute__((unused)) unsigned *words = (task).words, *part = words + (task).first,            \
                                   *report = (task).report, key = (task).key;                      \
  __attribute__((unused)) const unsigned *input = (task).input;                                    \
  __attribute__((unused)) const int device = (task).device, count = (task).count,                  \
                                    delay = (task).delay

#define INOUT_CLAUSES depend(inout : words[0]) depend(in : input[0])
#define INOUT_KERNEL target device(device) map(to : input [0:WORDS]) INOUT_CLAUSES

static void run_inout_on_host(struct task task, enum form form) {
  UNPACK(task);
  if (form == UNTIED) {
#pragma omp task untied INOUT_CLAUSES
    {
#pragma omp taskyield
      write_words(part, count, input, key, delay);
    }
  } else {
#pragma omp task if (form != BLOCKING) INOUT_CLAUSES
    write_words(part, count, input, key, delay);
  }
}

static void run_inout_on_device(struct task task, enum form form) {
  UNPACK(task);
  if (form == BLOCKING) {
#pragma omp INOUT_KERNEL map(part[0 : count])
    write_words(part, count, input, key, delay);
  } else if (form == ALWAYS) {
#pragma omp INOUT_KERNEL map(always, tofrom : part[0 : count]) nowait
    write_words(part, count, input, key, delay);
  } else if (form == TEAMS) {
#pragma omp target teams distribute parallel for device(device) map(to : input[0 : WORDS])         \
    map(part[0 : count]) INOUT_CLAUSES nowait
    for (int i = 0; i < count; i++)
      write_words(&part[i], 1, input, key, i == 0 ? delay : SHORT);
  } else if (delay != SHORT) {
#pragma omp INOUT_KERNEL map(part[0 : count]) if (form != IF_FALSE) nowait
    write_words(part, count, input, key, delay);
  } else {
#pragma omp INOUT_KERNEL map(part[0 : count]) if (form != IF_FALSE) nowait
    write_words(part, count, input, key, SHORT);
  }
}

/* Runs a statement as a host task, as a kernel that is always short, or as one that is always slow.
 */
#define AT_PLACE(dependence, maps, ...)                                                            \
  if (device == HOST) {                                                                            \
    OMP(task dependence) __VA_ARGS__;                                                              \
  } else if (delay == SHORT) {                                                                     \
    OMP(target device(device) maps dependence nowait) __VA_ARGS__;                                 \
  } else {                                                                                         \
    OMP(target device(device) maps dependence nowait) __VA_ARGS__;                                 \
  }

static void run_computation(struct task task, const struct operation *operation) {
  UNPACK(task);
  if (operation->kind == IN) {
    AT_PLACE(depend(in : words[0]), map(to : words [0:WORDS]) map(from : report [0:1]),
             *report = slow_digest(words, delay))
  } else if (operation->kind == MUTEXINOUTSET) {
    AT_PLACE(depend(mutexinoutset : words[0]), map(part [0:1]), slow_add(part, key, delay))
  } else if (operation->kind == ALL_MEMORY) {
    AT_PLACE(depend(inout : omp_all_memory), map(part [0:1]), slow_step(part, key, delay))
  } else if (operation->joins_set) {
    AT_PLACE(depend(inoutset : words[0]), map(part [0:1]), slow_step(part, key, delay))
  } else {
    AT_PLACE(depend(inout : words[0]), map(part [0:1]), slow_step(part, key, delay))
  }
}

#define DATA_CONSTRUCT(...)                                                                        \
  if (form == BLOCKING) {                                                                          \
    OMP(target __VA_ARGS__ device(device) depend(inout : words[0]))                                \
  } else {                                                                                         \
    OMP(target __VA_ARGS__ device(device) depend(inout : words[0]) nowait)                         \
  }

static void run_data_operation(struct task task, enum kind kind, enum form form) {
  if (task.device == HOST)
    task.device = omp_get_initial_device();
  UNPACK(task);
  if (kind == ENTER) {
    DATA_CONSTRUCT(enter data map(to : words [0:WORDS]))
  } else if (kind == EXIT_FROM) {
    DATA_CONSTRUCT(exit data map(from : words [0:WORDS]))
  } else if (kind == EXIT_RELEASE) {
    DATA_CONSTRUCT(exit data map(release : words [0:WORDS]))
  } else if (kind == EXIT_DELETE) {
    DATA_CONSTRUCT(exit data map(delete : words [0:WORDS]))
  } else if (kind == UPDATE_TO) {
    DATA_CONSTRUCT(update to(part [0:count]))
  } else {
    DATA_CONSTRUCT(update from(part [0:count]))
  }
}

static void create_children(const struct graph *graph, const struct operation *operation,
                            struct task task) {
  for (int i = 0; i < FAMILY; i++) {
    const int place = place_of_member(graph, operation, i), delay = i == 0 ? task.delay : SHORT;
    if (place == HOST)
      host_step(task.words, task.key + i, delay);
    else
      step_on(place, task.words, task.key + i, delay);
  }
}

static void run_parent(const struct graph *graph, const struct operation *operation,
                       struct task task) {
#pragma omp task depend(inout : task.words[0])
  if (operation->key % 2) {
    create_children(graph, operation, task);
#pragma omp taskwait
  } else {
    /* This parent ends before its children. */
#pragma omp taskgroup
#pragma omp task
    create_children(graph, operation, task);
  }
}

static void run_reduction(const struct graph *graph, const struct operation *operation,
                          struct task task) {
  UNPACK(task);
  unsigned sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
  for (int i = 0; i < FAMILY; i++) {
    const int place = place_of_member(graph, operation, i);
    if (place == HOST) {
#pragma omp task in_reduction(+ : sum)
      slow_add(&sum, key, delay);
    } else {
#pragma omp target device(place) in_reduction(+ : sum) nowait
      slow_add(&sum, key, delay);
    }
  }
  *report = sum;
}

static void run_operation(const struct graph *graph, const struct operation *operation,
                          struct task task, struct holds *holds) {
  const enum kind kind = operation->kind;
  void (*run_inout)(struct task, enum form) =
      task.device == HOST ? run_inout_on_host : run_inout_on_device;
  /* A reduction depends on nothing outside itself, so the holds stay. */
  if (kind > HOLD || operation->form == BLOCKING || holds->count == MOST_HOLDS)
    release(holds);
  if (kind == INOUT) {
    run_inout(task, operation->form);
  } else if (kind <= ALL_MEMORY) {
    run_computation(task, operation);
  } else if (kind <= UPDATE_FROM) {
    run_data_operation(task, kind, operation->form);
  } else if (kind == PARENT) {
    run_parent(graph, operation, task);
  } else if (kind == REDUCTION) {
    run_reduction(graph, operation, task);
  } else if (kind == HOLD) {
    holds->events[holds->count++] = hold(task.words);
  } else if (kind == TASKWAIT_DEPEND) {
#pragma omp taskwait depend(in : task.words[0])
    *task.report = digest(task.words);
  } else if (kind == TASKGROUP) {
#pragma omp taskgroup
    run_inout(task, operation->form);
    *task.report = digest(task.words);
  } else if (kind == TASKWAIT) {
#pragma omp taskwait
  } else {
#pragma omp barrier
  }
}

/* Every thread walks the whole list. At each barrier the lanes move on to the next thread. */
static void run_lanes(const struct graph *graph, unsigned *reports) {
  struct holds holds = {0};
  int barriers = 0;
  for (int i = 0; i < graph->length; i++) {
    const struct operation *operation = &graph->operations[i];
    const struct task task = {.words = memory[operation->lane][operation->variable],
                              .input = memory[operation->lane][operation->input],
                              .report = &reports[i],
                              .key = operation->key,
                              .device = operation->place,
                              .first = operation->first,
                              .count = operation->count,
                              .delay = operation->slow ? GRAPH_DELAY : SHORT};
    const int owner = (operation->lane + barriers) % omp_get_num_threads();
    if (operation->kind == BARRIER || owner == omp_get_thread_num())
      run_operation(graph, operation, task, &holds);
    barriers += operation->kind == BARRIER;
  }
  release(&holds);
}

/* Compares the host's and the devices' copies of one variable, and unmaps it. */
static bool ended_as_predicted(const struct graph *graph, unsigned *words,
                               const struct variable *predicted) {
  bool same = memcmp(words, predicted->copies[HOST], sizeof *predicted->copies) == 0;
  for (int device = 0; device < graph->devices; device++) {
    int references = 0;
    for (; omp_target_is_present(words, device) && references <= graph->length; references++) {
#pragma omp target exit data device(device) map(from : words[0 : WORDS])
    }
    same &= references == predicted->references[device];
    same &= !references || memcmp(words, predicted->copies[device], sizeof *predicted->copies) == 0;
  }
  return same;
}

static bool runs_as_predicted(const struct graph *graph) {
  struct variable oracle[LANES][VARIABLES] = {0};
  unsigned *reports = calloc(2 * graph->length + 1, sizeof *reports);
  if (!reports)
    abort();
  unsigned *predicted = reports + graph->length;
  for (int i = 0; i < graph->length; i++)
    predicted[i] = predict(graph, oracle[graph->operations[i].lane], &graph->operations[i]);

  alarm(CASE_SECONDS + graph->length / 1000);
  memset(memory, 0, sizeof memory);
  if (graph->threads) {
#pragma omp parallel num_threads(graph->threads)
    run_lanes(graph, reports);
    let_workers_leave();
  } else {
    run_lanes(graph, reports);
#pragma omp taskwait
  }

  bool same = memcmp(reports, predicted, graph->length * sizeof *reports) == 0;
  for (int lane = 0; lane < LANES; lane++)
    for (int i = 0; i < VARIABLES; i++)
      same &= ended_as_predicted(graph, memory[lane][i], &oracle[lane][i]);
  free(reports);
  return same;
}

static bool fails_sometimes(const struct graph *graph) {
  for (int i = 0; i < SHRINK_TRIES; i++)
    if (!runs_as_predicted(graph))
      return true;
  return false;
}

/* Cuts out ever smaller pieces, and keeps each cut that leaves the graph failing. */
static void shrink(struct graph *graph) {
  const size_t size = sizeof *graph->operations;
  struct graph smaller = *graph;
  if (!(smaller.operations = calloc(graph->length, size)))
    abort();
  for (int piece = graph->length / 2; piece > 0; piece /= 2)
    for (int start = graph->length - piece; start >= 0; start -= piece) {
      smaller.length = graph->length - piece;
      memcpy(smaller.operations, graph->operations, start * size);
      memcpy(smaller.operations + start, graph->operations + start + piece,
             (smaller.length - start) * size);
      if (fails_sometimes(&smaller)) {
        graph->length = smaller.length;
        memcpy(graph->operations, smaller.operations, smaller.length * size);
      }
    }
  free(smaller.operations);
}

CASE(random_graphs_match_the_oracle) {
  const long first = number_from_environment("RANDOM_SEED", 1);
  const long count = number_from_environment("RANDOM_GRAPHS", 100);
  const long length = number_from_environment("RANDOM_OPERATIONS", 200);
  if (count < 1 || length < 1 || length > LONGEST_GRAPH) {
    printf("RANDOM_GRAPHS must be positive, and RANDOM_OPERATIONS from 1 to %d\n", LONGEST_GRAPH);
    exit(2);
  }
  static struct operation operations[LONGEST_GRAPH];
  struct graph graph = {.length = length, .operations = operations};
  for (long seed = first; seed < first + count && !failed_checks; seed++) {
    snprintf(case_stage, sizeof case_stage, "(RANDOM_SEED=%ld RANDOM_OPERATIONS=%d)", seed,
             graph.length);
    generate(&graph, seed);
    if (!CHECK(runs_as_predicted(&graph))) {
      shrink(&graph);
      print_graph(&graph);
    }
  }
}
