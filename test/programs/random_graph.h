/* A random program, as a list of operations.
 *
 * Every operation declares a dependence on each variable that it touches, on the host or on any
 * device, so the result does not depend on the schedule. A variable belongs to one lane, and a lane
 * to one thread between two barriers. A block takes the operations after it as its body. The oracle
 * bends whatever would be illegal where it stands, so any part of a list is a valid list too, which
 * is what lets a failure shrink. */
#ifndef TEST_PROGRAMS_RANDOM_GRAPH_H
#define TEST_PROGRAMS_RANDOM_GRAPH_H

#include "steps.h"

#include <stdint.h>

enum { LANES = 8, VARIABLES = 8, WORDS = 8, DEVICES = 2, HOST = DEVICES, MOST_THREADS = 8 };

/* KIND(name, usual weight) */
#define EACH_KIND(KIND)                                                                            \
  /* Computations, named by their dependence on the variable. */                                   \
  KIND(INOUT, 80)                                                                                  \
  KIND(IN, 40)                                                                                     \
  KIND(MEMBER, 0) /* What most readers become in a REDUCTION. */                                   \
  KIND(MUTEXINOUTSET, 20)                                                                          \
  KIND(INOUTSET, 20)                                                                               \
  KIND(ALL_MEMORY, 3)                                                                              \
  /* Data operations. */                                                                           \
  KIND(ENTER, 16)                                                                                  \
  KIND(ENTER_ALLOC, 4) /* And an update, so that the data is defined. */                           \
  KIND(EXIT_FROM, 12)                                                                              \
  KIND(EXIT_RELEASE, 4)                                                                            \
  KIND(EXIT_DELETE, 4)                                                                             \
  KIND(UPDATE_TO, 10)                                                                              \
  KIND(UPDATE_FROM, 10)                                                                            \
  KIND(MEMCPY, 1) /* omp_target_memcpy_async, from the mapped copy to the host's. */               \
  /* Detached tasks. */                                                                            \
  KIND(HOLD, 5)     /* Fulfilled just before its creator next waits or ends. */                    \
  KIND(OUTSIDER, 1) /* Makes its step on a thread unknown to OpenMP. */                            \
  /* Waits. */                                                                                     \
  KIND(TASKWAIT_DEPEND, 4)                                                                         \
  KIND(TASKWAIT, 1)                                                                                \
  KIND(BARRIER, 1)                                                                                 \
  /* Blocks. */                                                                                    \
  KIND(PARENT, 6)    /* A host task that waits for its children. */                                \
  KIND(ABANDONER, 4) /* One that does not. Its variables are lent until a wait covers them. */     \
  KIND(TASKGROUP, 3)                                                                               \
  KIND(REDUCTION, 3)                                                                               \
  KIND(DATA_REGION, 2)

/* How an operation is spelt. Forms that an operation lacks are taken as PLAIN. */
#define EACH_FORM(FORM)                                                                            \
  FORM(PLAIN)                                                                                      \
  FORM(BLOCKING) /* No nowait, or if(0) on a host task. */                                         \
  FORM(ALWAYS)                                                                                     \
  FORM(IF_FALSE)                                                                                   \
  FORM(INITIAL_DEVICE)                                                                             \
  FORM(LOOP) /* Teams, a taskloop, or the barrier of a loop with a reduction. */                   \
  FORM(UNTIED)                                                                                     \
  FORM(FINAL)                                                                                      \
  FORM(DEPOBJ)                                                                                     \
  FORM(OVERLAPPING) /* Also maps a larger section, through another pointer. For a MEMBER: made by  \
                       another. */

#define AS_ENUMERATOR(name, ...) name,
#define AS_TEXT(name, ...) #name,
#define AS_WEIGHT(name, weight) weight,

enum kind { EACH_KIND(AS_ENUMERATOR) KINDS };
enum form { EACH_FORM(AS_ENUMERATOR) FORMS };

struct section {
  uint8_t first, count;
};

struct operation {
  uint16_t key;
  uint8_t kind, form, lane;
  uint8_t place;           /* A device, or HOST. */
  uint8_t variable, input; /* INOUT also reads `input`. */
  struct section words;
  uint8_t body; /* A block's length. */
  bool slow;

  /* Set by the oracle. */
  struct section around, input_words; /* As much as can be mapped with `words`, and of `input`. */
  uint8_t variables;                  /* A set: what a task owns, or what a wait gets back. */
  bool joins_set;                     /* No member of the open inoutset writes this word yet. */
};

struct graph {
  int threads; /* Zero for serial code. */
  int devices;
  bool in_taskgroup; /* Around each thread's whole share, barriers and all. */
  int length;
  struct operation *operations;
};

/* splitmix64 */
static inline unsigned pick(uint64_t *state, unsigned choices) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return ((bits ^ (bits >> 31)) >> 32) * choices >> 32;
}

static inline enum kind pick_kind(uint64_t *state, const unsigned *weights, unsigned total) {
  unsigned ticket = pick(state, total);
  enum kind kind = INOUT;
  while (ticket >= weights[kind])
    ticket -= weights[kind++];
  return kind;
}

/* Each graph leaves out some kinds altogether, so that some have long runs of a few. The seed
 * chooses the team too, unless `threads` is 0 or more. */
static inline void generate(struct graph *graph, uint64_t state, int threads) {
  static const unsigned usual[KINDS] = {EACH_KIND(AS_WEIGHT)};
  static const int teams[] = {0, 0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 6, 7, 8};
  static const unsigned slow_shares[] = {0, 1, 2, 8}; /* in 128 */
  unsigned weights[KINDS], total = 0;
  for (int kind = 0; kind < KINDS; kind++)
    total += weights[kind] = kind == INOUT || pick(&state, 3) ? usual[kind] : 0;
  const int team = teams[pick(&state, sizeof teams / sizeof *teams)];
  graph->threads = threads < 0 ? team : threads;
  graph->devices = pick(&state, 3) && omp_get_num_devices() > 1 ? 2 : 1;
  graph->in_taskgroup = !pick(&state, 6);
  const unsigned lanes = pick(&state, 2) && graph->threads ? graph->threads : 1;
  const unsigned host_share = pick(&state, 3) * 2, odd_share = pick(&state, 3) * 2;
  const unsigned slow_share = slow_shares[pick(&state, 4)], spread = 2 << pick(&state, 3);
  for (int i = 0; i < graph->length; i++) {
    struct operation *operation = &graph->operations[i];
    *operation = (struct operation){.key = 1 + pick(&state, 1000)};
    operation->kind = pick_kind(&state, weights, total);
    operation->form = pick(&state, 10) < odd_share ? pick(&state, FORMS) : PLAIN;
    operation->lane = pick(&state, lanes);
    operation->place = pick(&state, 10) < host_share ? HOST : pick(&state, graph->devices);
    operation->variable = pick(&state, spread);
    operation->input = pick(&state, spread);
    operation->words.first = pick(&state, 3) ? pick(&state, WORDS) : 0;
    operation->words.count = 1 + pick(&state, WORDS - operation->words.first);
    operation->body = operation->kind >= PARENT ? 1 + pick(&state, 2 << pick(&state, 4)) : 0;
    operation->slow = pick(&state, 128) < slow_share;
  }
}

static inline void print_operations(const struct operation *o, const struct operation *end,
                                    int depth) {
  static const char *const kinds[KINDS] = {EACH_KIND(AS_TEXT)};
  static const char *const forms[FORMS] = {EACH_FORM(AS_TEXT)};
  static const char *const places[] = {"device 0", "device 1", "host"};
  for (; o < end; o += 1 + o->body) {
    printf("  lane %d: %*s%s v%d[%d:%d] input v%d, set %#x, %s, %s%s\n", o->lane, 2 * depth, "",
           kinds[o->kind], o->variable, o->words.first, o->words.count, o->input, o->variables,
           places[o->place], forms[o->form], o->slow ? ", slow" : "");
    print_operations(o + 1, o + 1 + o->body, depth + 1);
  }
}

/* Once the oracle has been through it. */
static inline void print_graph(const struct graph *graph) {
  printf("\n  %d threads, %d devices%s\n", graph->threads, graph->devices,
         graph->in_taskgroup ? ", in a taskgroup" : "");
  print_operations(graph->operations, graph->operations + graph->length, 0);
}

#endif
