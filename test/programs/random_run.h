/* Runs a random program, which the oracle has made legal, with OpenMP. */
#ifndef TEST_PROGRAMS_RANDOM_RUN_H
#define TEST_PROGRAMS_RANDOM_RUN_H

#include "random_oracle.h"

enum { GRAPH_DELAY = SLOW / 16, MOST_HOLDS = 8 };

static unsigned memory[LANES][VARIABLES][WORDS];
static const struct operation *running_operations;
static unsigned *running_reports;

/* The task that is making operations. */
struct creator {
  int hold_count;
  omp_event_handle_t holds[MOST_HOLDS];
};

static void release(struct creator *creator) {
  while (creator->hold_count)
    omp_fulfill_event(creator->holds[--creator->hold_count]);
}

#pragma omp begin declare target
static void write_words(unsigned *words, int count, const unsigned *input, int input_count,
                        unsigned key, int delay) {
  key += digest(input, input_count);
  for (int i = 0; i < count; i++)
    slow_step(&words[i], key, i == 0 ? delay : SHORT);
}

static unsigned slow_digest(const unsigned *words, int count, int delay) {
  linger(delay);
  return digest(words, count);
}
#pragma omp end declare target

/* Plain variables, for clauses. Dependences name `words`, the whole variable. */
#define UNPACK(o)                                                                                  \
  __attribute__((unused)) unsigned *words = memory[(o)->lane][(o)->variable],                      \
                                   *part = words + (o)->words.first,                               \
                                   *around = words + (o)->around.first,                            \
                                   *input = memory[(o)->lane][(o)->input],                         \
                                   *report = &running_reports[(o) - running_operations],           \
                                   key = (o)->key;                                                 \
  __attribute__((unused))                                                                          \
  const int form = (o)->form,                                                                      \
            count = (o)->words.count, around_count = (o)->around.count,                            \
            from = (o)->input_words.first, input_count = (o)->input_words.count,                   \
            delay = (o)->slow ? GRAPH_DELAY : SHORT,                                               \
            device = (o)->place == HOST ? omp_get_initial_device() : (o)->place

#define INOUT_CLAUSES depend(inout : words[0]) depend(in : input[0])
#define INPUT_MAP map(to : input [from:input_count])
#define WRITE(words, count, delay) write_words(words, count, input + from, input_count, key, delay)

static void write_in_taskloop(const struct operation *operation) {
  UNPACK(operation);
#pragma omp taskloop grainsize(2)
  for (size_t i = 0; i < operation->words.count; i++)
    WRITE(&part[i], 1, i == 0 ? delay : SHORT);
}

static void run_inout_on_host(const struct operation *operation) {
  UNPACK(operation);
  if (form == UNTIED) {
#pragma omp task untied INOUT_CLAUSES
    {
#pragma omp taskyield
      WRITE(part, count, delay);
    }
  } else if (form == LOOP) {
#pragma omp task INOUT_CLAUSES
    write_in_taskloop(operation);
  } else {
#pragma omp task if (form != BLOCKING) final(form == FINAL) INOUT_CLAUSES
    WRITE(part, count, delay);
  }
}

static void run_inout_on_device(const struct operation *operation) {
  UNPACK(operation);
  const int number = form == INITIAL_DEVICE ? omp_get_initial_device() : device;
  if (form == BLOCKING) {
#pragma omp target device(device) INPUT_MAP map(part[0 : count]) INOUT_CLAUSES
    WRITE(part, count, delay);
  } else if (form == ALWAYS) {
#pragma omp target device(device) INPUT_MAP map(always, tofrom : part[0 : count])                  \
    INOUT_CLAUSES nowait
    WRITE(part, count, delay);
  } else if (form == LOOP) {
#pragma omp target teams distribute parallel for device(device) INPUT_MAP map(part[0 : count])     \
    INOUT_CLAUSES nowait
    for (int i = 0; i < count; i++)
      WRITE(&part[i], 1, i == 0 ? delay : SHORT);
  } else if (form == OVERLAPPING) {
#pragma omp target device(device) map(around[0 : around_count]) map(part[0 : count])               \
    INPUT_MAP INOUT_CLAUSES nowait
    {
      const int offset = -(int)(around - part);
      WRITE(around + offset, count, delay);
    }
  } else if (form == DEPOBJ) {
    omp_depend_t written;
#pragma omp depobj(written) depend(out : words[0])
#pragma omp target device(device) INPUT_MAP map(part[0 : count]) depend(depobj : written)          \
    depend(in : input[0]) nowait
    WRITE(part, count, delay);
#pragma omp depobj(written) destroy
  } else if (delay != SHORT) {
#pragma omp target device(number) if (form != IF_FALSE) INPUT_MAP map(part[0 : count])             \
    INOUT_CLAUSES nowait
    WRITE(part, count, delay);
  } else {
#pragma omp target device(number) if (form != IF_FALSE) INPUT_MAP map(part[0 : count])             \
    INOUT_CLAUSES nowait
    WRITE(part, count, SHORT);
  }
}

/* Runs a statement as a host task, as a kernel that is always short, or as one that is always slow.
 */
#define AT_PLACE(clauses, maps, ...)                                                               \
  if (operation->place == HOST) {                                                                  \
    OMP(task clauses) __VA_ARGS__;                                                                 \
  } else if (delay == SHORT) {                                                                     \
    OMP(target device(device) maps clauses nowait) __VA_ARGS__;                                    \
  } else {                                                                                         \
    OMP(target device(device) maps clauses nowait) __VA_ARGS__;                                    \
  }

static void run_step(const struct operation *operation) {
  UNPACK(operation);
  if (operation->kind == IN) {
    AT_PLACE(depend(in : words[0]), map(to : around [0:around_count]) map(from : report [0:1]),
             *report = slow_digest(around, around_count, delay))
  } else if (operation->kind == MUTEXINOUTSET) {
    AT_PLACE(depend(mutexinoutset : words[0]), map(part [0:1]), slow_add(part, key, delay))
  } else if (operation->kind == ALL_MEMORY) {
    AT_PLACE(depend(inout : omp_all_memory), map(part [0:1]), slow_step(part, key, delay))
  } else if (operation->joins_set) {
    AT_PLACE(depend(inoutset : words[0]), map(part [0:1]), slow_step(part, key, delay))
  } else {
    AT_PLACE(depend(out : words[0]), map(part [0:1]), slow_step(part, key, delay))
  }
}

#define DATA_CONSTRUCT(...)                                                                        \
  if (form == BLOCKING) {                                                                          \
    OMP(target __VA_ARGS__ device(device) depend(inout : words[0]))                                \
  } else {                                                                                         \
    OMP(target __VA_ARGS__ device(device) if (form != IF_FALSE) depend(inout : words[0]) nowait)   \
  }

static void run_enter(const struct operation *operation) {
  UNPACK(operation);
  if (operation->kind == ENTER_ALLOC) {
    DATA_CONSTRUCT(enter data map(alloc : part [0:count]))
    DATA_CONSTRUCT(update to(part [0:count]))
  } else if (form == ALWAYS) {
    DATA_CONSTRUCT(enter data map(always, to : part [0:count]))
  } else {
    DATA_CONSTRUCT(enter data map(to : part [0:count]))
  }
}

static void run_exit(const struct operation *operation) {
  UNPACK(operation);
  if (operation->kind == EXIT_RELEASE) {
    DATA_CONSTRUCT(exit data map(release : part [0:count]))
  } else if (operation->kind == EXIT_DELETE) {
    DATA_CONSTRUCT(exit data map(delete : part [0:count]))
  } else if (form == ALWAYS) {
    DATA_CONSTRUCT(exit data map(always, from : part [0:count]))
  } else {
    DATA_CONSTRUCT(exit data map(from : part [0:count]))
  }
}

static void run_copy(const struct operation *operation) {
  UNPACK(operation);
  if (operation->kind == UPDATE_TO) {
    DATA_CONSTRUCT(update to(part [0:count]))
  } else if (operation->kind == UPDATE_FROM) {
    DATA_CONSTRUCT(update from(part [0:count]))
  } else {
    omp_depend_t order;
#pragma omp depobj(order) depend(inout : words[0])
#pragma omp taskwait depend(in : words[0])
    CHECK_EQ(omp_target_memcpy_async(part, omp_get_mapped_ptr(part, device), count * sizeof *part,
                                     0, 0, omp_get_initial_device(), device, 1, &order),
             0);
#pragma omp depobj(order) destroy
  }
}

struct outside_step {
  const struct operation *operation;
  omp_event_handle_t event;
};

static int outside_steps[2]; /* A pipe. */

static void *make_outside_steps(void *unused) {
  for (struct outside_step job; read(outside_steps[0], &job, sizeof job) == sizeof job;) {
    UNPACK(job.operation);
    slow_step(part, key, delay);
    omp_fulfill_event(job.event);
  }
  return unused;
}

static void run_outside_step(const struct operation *operation) {
  UNPACK(operation);
  omp_event_handle_t event = (omp_event_handle_t)0;
#pragma omp task detach(event) depend(inout : words[0])
  {
    const struct outside_step job = {operation, event};
    CHECK_EQ(write(outside_steps[1], &job, sizeof job), sizeof job);
  }
}

/* Reads what the wait that has just ended must have covered. */
static void report_variables(const struct operation *operation) {
  UNPACK(operation);
  for (int i = 0; i < VARIABLES; i++)
    *report += operation->variables >> i & 1 ? digest(memory[operation->lane][i], WORDS) : 0;
}

static void run_operation(const struct operation *operation, struct creator *creator);

static void run_body(const struct operation *block, struct creator *creator) {
  for (const struct operation *each = block + 1; each <= block + block->body;
       each += 1 + each->body)
    run_operation(each, creator);
  release(creator);
}

static void run_children(const struct operation *task) {
  run_body(task, &(struct creator){0});
  if (task->kind == PARENT) {
#pragma omp taskwait
  }
}

static void run_task(const struct operation *task) {
  unsigned *owned[VARIABLES];
  int count = 0;
  for (int i = 0; i < VARIABLES; i++)
    if (task->variables >> i & 1)
      owned[count++] = memory[task->lane][i];
  if (task->form == UNTIED) {
#pragma omp task untied depend(iterator(int i = 0 : count), inout : owned[i][0])
    run_children(task);
  } else {
#pragma omp task if (task->form != BLOCKING) final(task->form == FINAL)                            \
    depend(iterator(int i = 0 : count), inout : owned[i][0])
    run_children(task);
  }
}

/* A member must name the variable itself, so it is made here. */
static void run_reduction(const struct operation *group, struct creator *creator) {
  unsigned sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
  {
    for (const struct operation *operation = group + 1; operation <= group + group->body;
         operation += 1 + operation->body) {
      UNPACK(operation);
      if (operation->kind != MEMBER) {
        run_operation(operation, creator);
      } else if (form == OVERLAPPING && operation->place != HOST) {
#pragma omp task in_reduction(+ : sum)
        {
#pragma omp target device(device) in_reduction(+ : sum) nowait
          slow_add(&sum, key, delay);
          slow_add(&sum, key, delay);
        }
      } else {
        AT_PLACE(depend(in : words[0]) in_reduction(+ : sum), map(to : around [0:around_count]),
                 slow_add(&sum, key + digest(around, around_count), delay))
      }
    }
    release(creator);
  }
  running_reports[group - running_operations] = sum;
}

static void run_taskgroup(const struct operation *group, struct creator *creator) {
  if (group->kind == REDUCTION) {
    run_reduction(group, creator);
  } else {
#pragma omp taskgroup
    run_body(group, creator);
  }
  report_variables(group);
}

static void run_data_region(const struct operation *region, struct creator *creator) {
  UNPACK(region);
#pragma omp taskwait depend(inout : words[0])
#pragma omp target data device(device) if (form != IF_FALSE) map(part[0 : count])
  {
    run_body(region, creator);
#pragma omp taskwait depend(inout : words[0])
  }
}

static void run_taskwait(const struct operation *operation) {
  UNPACK(operation);
  if (operation->kind == TASKWAIT) {
#pragma omp taskwait
  } else {
#pragma omp taskwait depend(in : words[0])
  }
  report_variables(operation);
}

static void run_operation(const struct operation *operation, struct creator *creator) {
  const enum kind kind = operation->kind;
  if (operation->form == BLOCKING || kind == MEMCPY || kind == TASKWAIT_DEPEND ||
      kind == TASKWAIT || kind == DATA_REGION || creator->hold_count == MOST_HOLDS)
    release(creator);
  if (kind == INOUT)
    (operation->place == HOST ? run_inout_on_host : run_inout_on_device)(operation);
  else if (kind <= ALL_MEMORY)
    run_step(operation);
  else if (kind <= MEMCPY)
    (kind <= ENTER_ALLOC ? run_enter : kind <= EXIT_DELETE ? run_exit : run_copy)(operation);
  else if (kind == HOLD)
    creator->holds[creator->hold_count++] = hold(memory[operation->lane][operation->variable]);
  else if (kind == OUTSIDER)
    run_outside_step(operation);
  else if (kind <= TASKWAIT)
    run_taskwait(operation);
  else if (kind <= ABANDONER)
    run_task(operation);
  else
    (kind == DATA_REGION ? run_data_region : run_taskgroup)(operation, creator);
}

static void run_barrier(const struct operation *operation) {
  static int iterations;
  if (operation->form == LOOP) {
#pragma omp for reduction(+ : iterations)
    for (int i = 0; i < MOST_THREADS; i++)
      iterations++;
  } else {
#pragma omp barrier
  }
}

/* Every thread walks the whole list. At each barrier the lanes move on to the next thread. */
static void run_lanes(const struct graph *graph) {
  struct creator creator = {0};
  const int threads = omp_get_num_threads(), own = omp_get_thread_num();
  int barriers = 0;
  for (int i = 0; i < graph->length; i += 1 + graph->operations[i].body) {
    const struct operation *operation = &graph->operations[i];
    if (operation->kind == BARRIER) {
      release(&creator);
      run_barrier(operation);
      barriers++;
    }
    if ((operation->lane + barriers) % threads != own)
      continue;
    if (operation->kind == BARRIER)
      report_variables(operation);
    else
      run_operation(operation, &creator);
  }
  release(&creator);
}

static void run_share(const struct graph *graph) {
  if (graph->in_taskgroup) {
#pragma omp taskgroup
    run_lanes(graph);
  } else {
    run_lanes(graph);
  }
}

/* Compares the host's and the devices' copies of one variable, and unmaps it. */
static bool ended_as_predicted(const struct graph *graph, unsigned *words,
                               struct variable *predicted) {
  bool same = memcmp(words, predicted->copies[HOST], sizeof *predicted->copies) == 0;
  for (int device = 0; device < graph->devices; device++)
    for (int first = 0; first < WORDS; first++) {
      const struct mapping *mapping = &predicted->mappings[device][first];
      unsigned *part = words + first;
      const int count = mapping->words.count;
      for (int i = 0; i < mapping->references; i++) {
        same &= omp_target_is_present(part + count - 1, device);
#pragma omp target exit data device(device) map(from : part[0 : count])
      }
      same &= !omp_target_is_present(part, device) &&
              memcmp(part, predicted->copies[device] + first, count * sizeof *part) == 0;
    }
  return same;
}

static void run_graph(const struct graph *graph, unsigned *reports) {
  running_operations = graph->operations;
  running_reports = memset(reports, 0, graph->length * sizeof *reports);
  memset(memory, 0, sizeof memory);
  if (graph->threads) {
#pragma omp parallel num_threads(graph->threads)
    run_share(graph);
  } else {
    run_share(graph);
#pragma omp barrier
  }
}

static void check_results(const struct graph *graph, struct oracle *oracle) {
  for (int i = 0; i < graph->length; i++)
    if (!CHECK_EQ(running_reports[i], oracle->reports[i]) && failed_checks <= FAILURES_SHOWN)
      printf("for operation %d", i + 1);
  for (int lane = 0; lane < (graph->threads ? graph->threads : 1); lane++)
    for (int i = 0; i < VARIABLES; i++)
      if (!CHECK(ended_as_predicted(graph, memory[lane][i], &oracle->lanes[lane][i])) &&
          failed_checks <= FAILURES_SHOWN)
        printf("for v%d of lane %d", i, lane);
}

#endif
