/* A random program as a list of operations, and the sequential oracle that says what it computes.
 *
 * Every operation declares a dependence on each variable that it touches, on the host or on any
 * device, so the result does not depend on the schedule. A variable belongs to one lane, and a lane
 * to one thread between two barriers. Any part of a list is a valid list too, which is what lets a
 * failure shrink. */
#ifndef TEST_PROGRAMS_RANDOM_GRAPH_H
#define TEST_PROGRAMS_RANDOM_GRAPH_H

#include "steps.h"

#include <stdint.h>

enum { LANES = 8, VARIABLES = 4, WORDS = 4, DEVICES = 2, HOST = DEVICES, FAMILY = 3 };

/* The first four are computations, named by their dependence on the variable. */
enum kind {
  INOUT,
  IN,
  MUTEXINOUTSET,
  INOUTSET,
  ALL_MEMORY,
  ENTER,
  EXIT_FROM,
  EXIT_RELEASE,
  EXIT_DELETE,
  UPDATE_TO,
  UPDATE_FROM,
  PARENT,    /* A host task whose children make FAMILY steps. */
  REDUCTION, /* A taskgroup of FAMILY members. */
  HOLD,      /* A detached task, fulfilled just before its creator next waits. */
  TASKWAIT_DEPEND,
  TASKWAIT,
  TASKGROUP, /* Around one INOUT step. */
  BARRIER,
  KINDS
};

/* How an operation is spelt. Forms that an operation lacks are taken as PLAIN. */
enum form { PLAIN, BLOCKING, ALWAYS, IF_FALSE, TEAMS, UNTIED, FORMS };

struct operation {
  unsigned key;
  uint8_t kind, form, lane;
  uint8_t place;           /* A device, or HOST. */
  uint8_t variable, input; /* INOUT also reads `input`. */
  uint8_t first, count;    /* The words that INOUT and updates touch. */
  bool slow;
  bool joins_set; /* Set by the oracle: no member of the open inoutset writes this word yet. */
};

struct graph {
  int threads; /* Zero for serial code. */
  int devices;
  int length;
  struct operation *operations;
};

struct variable {
  unsigned copies[DEVICES + 1][WORDS];
  int references[DEVICES];
  unsigned words_in_set;
};

/* splitmix64 */
static inline unsigned pick(uint64_t *state, unsigned choices) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return (bits ^ (bits >> 31)) % choices;
}

static inline enum kind pick_kind(uint64_t *state, const unsigned *weights, unsigned total) {
  unsigned ticket = pick(state, total);
  enum kind kind = INOUT;
  while (ticket >= weights[kind])
    ticket -= weights[kind++];
  return kind;
}

/* Each graph leaves out some kinds altogether, so that some have long runs of a few. */
static inline void generate(struct graph *graph, uint64_t state) {
  static const unsigned usual[KINDS] = {40, 16, 12, 12, 2, 10, 6, 2, 2, 6, 6, 4, 2, 3, 3, 1, 2, 1};
  static const int teams[] = {0, 0, 1, 2, 2, 3, 4, 8};
  unsigned weights[KINDS], total = 0;
  for (int kind = 0; kind < KINDS; kind++)
    total += weights[kind] = kind == INOUT || pick(&state, 3) ? usual[kind] : 0;
  graph->threads = teams[pick(&state, 8)];
  graph->devices = omp_get_num_devices() > 1 && pick(&state, 3) ? 2 : 1;
  const unsigned lanes = pick(&state, 2) && graph->threads ? graph->threads : 1;
  const unsigned host_share = pick(&state, 3) * 2, odd_share = pick(&state, 3) * 2;
  for (int i = 0; i < graph->length; i++) {
    struct operation *operation = &graph->operations[i];
    operation->key = 1 + pick(&state, 1000);
    operation->kind = pick_kind(&state, weights, total);
    operation->form = pick(&state, 10) < odd_share ? pick(&state, FORMS) : PLAIN;
    operation->lane = pick(&state, lanes);
    operation->place = pick(&state, 10) < host_share ? HOST : pick(&state, graph->devices);
    operation->variable = pick(&state, VARIABLES);
    operation->input = (operation->variable + 1 + pick(&state, VARIABLES - 1)) % VARIABLES;
    operation->first = pick(&state, WORDS);
    operation->count = 1 + pick(&state, WORDS - operation->first);
    operation->slow = pick(&state, 12) == 0;
  }
}

#pragma omp begin declare target
static inline unsigned digest(const unsigned *words) {
  unsigned value = 0;
  for (int i = 0; i < WORDS; i++)
    value = step(value, words[i]);
  return value;
}
#pragma omp end declare target

/* The children of a PARENT and the members of a REDUCTION go round the devices and the host. */
static inline int place_of_member(const struct graph *graph, const struct operation *operation,
                                  int member) {
  int place = (operation->place + member) % (DEVICES + 1);
  return place == HOST ? HOST : place % graph->devices;
}

/* The copy that code at `place` works on. Without a lasting mapping, it is as good as the host's.
 */
static inline unsigned *copy_at(struct variable *variable, int place) {
  return variable->copies[place != HOST && variable->references[place] ? place : HOST];
}

static inline void copy_words(struct variable *variable, int to, int from, int first, int count) {
  memmove(copy_at(variable, to) + first, copy_at(variable, from) + first, count * sizeof(unsigned));
}

static inline void predict_inout(struct variable *lane, const struct operation *operation) {
  struct variable *variable = &lane[operation->variable];
  const int place = operation->form == IF_FALSE ? HOST : operation->place;
  const unsigned key = operation->key + digest(copy_at(&lane[operation->input], place));
  if (operation->form == ALWAYS)
    copy_words(variable, place, HOST, operation->first, operation->count);
  unsigned *words = copy_at(variable, place) + operation->first;
  for (int i = 0; i < operation->count; i++)
    words[i] = step(words[i], key);
  if (operation->form == ALWAYS)
    copy_words(variable, HOST, place, operation->first, operation->count);
}

static inline void predict_data_operation(struct variable *variable,
                                          const struct operation *operation) {
  const int device = operation->place;
  if (device == HOST)
    return;
  int *references = &variable->references[device];
  if (operation->kind == ENTER && ++*references == 1)
    copy_words(variable, device, HOST, 0, WORDS);
  if (operation->kind == EXIT_FROM && *references == 1)
    copy_words(variable, HOST, device, 0, WORDS);
  if ((operation->kind == EXIT_FROM || operation->kind == EXIT_RELEASE) && *references)
    --*references;
  if (operation->kind == EXIT_DELETE)
    *references = 0;
  if (operation->kind == UPDATE_TO)
    copy_words(variable, device, HOST, operation->first, operation->count);
  if (operation->kind == UPDATE_FROM)
    copy_words(variable, HOST, device, operation->first, operation->count);
}

/* Applies one operation to its lane, and returns what it reports: most report zero. */
static inline unsigned predict(const struct graph *graph, struct variable *lane,
                               struct operation *operation) {
  struct variable *variable = &lane[operation->variable];
  unsigned *words = copy_at(variable, operation->place), *word = &words[operation->first];
  if (operation->kind == IN)
    return digest(words);
  if (operation->kind == INOUT || operation->kind == TASKGROUP)
    predict_inout(lane, operation);
  if (operation->kind == TASKWAIT_DEPEND || operation->kind == TASKGROUP)
    return digest(variable->copies[HOST]);
  if (operation->kind == REDUCTION)
    return FAMILY * operation->key;
  if (operation->kind == MUTEXINOUTSET)
    *word += operation->key;
  if (operation->kind == INOUTSET) {
    operation->joins_set = !(variable->words_in_set >> operation->first & 1);
    variable->words_in_set =
        operation->joins_set ? variable->words_in_set | 1U << operation->first : 0;
    *word = step(*word, operation->key);
  }
  if (operation->kind == ALL_MEMORY)
    *word = step(*word, operation->key);
  for (int i = 0; operation->kind == PARENT && i < FAMILY; i++) {
    word = copy_at(variable, place_of_member(graph, operation, i));
    *word = step(*word, operation->key + i);
  }
  if (operation->kind >= ENTER && operation->kind <= UPDATE_FROM)
    predict_data_operation(variable, operation);
  return 0;
}

static inline void print_graph(const struct graph *graph) {
  static const char *const kinds[KINDS] = {
      "inout",     "in",           "mutexinoutset",   "inoutset",  "all_memory",  "enter",
      "exit from", "exit release", "exit delete",     "update to", "update from", "parent",
      "reduction", "hold",         "taskwait depend", "taskwait",  "taskgroup",   "barrier"};
  static const char *const forms[FORMS] = {"plain", "blocking", "always",
                                           "if(0)", "teams",    "untied"};
  static const char *const places[] = {"device 0", "device 1", "host"};
  printf("\n  %d threads, %d devices\n", graph->threads, graph->devices);
  for (int i = 0; i < graph->length; i++) {
    const struct operation *o = &graph->operations[i];
    printf("  lane %d: %s v%d[%d:%d] input v%d, %s, %s%s\n", o->lane, kinds[o->kind], o->variable,
           o->first, o->count, o->input, places[o->place], forms[o->form], o->slow ? ", slow" : "");
  }
}

#endif
