/* Goes through a random program in order. Makes each operation legal where it stands, and says what
 * the program computes. It calls nothing of OpenMP. */
#ifndef TEST_PROGRAMS_RANDOM_ORACLE_H
#define TEST_PROGRAMS_RANDOM_ORACLE_H

#include "random_graph.h"

struct mapping {
  struct section words; /* Empty if there is none. */
  int references, regions;
};

struct variable {
  unsigned copies[DEVICES + 1][WORDS];
  struct mapping mappings[DEVICES][WORDS]; /* By first word. */
  unsigned words_in_set;
};

struct oracle {
  struct variable lanes[LANES][VARIABLES];
  const struct operation *operations;
  unsigned *reports; /* One for each operation. Most report zero. */
};

/* Where an operation stands. The sets are of the lane's variables. */
struct setting {
  int lane;
  unsigned usable; /* At least two. */
  unsigned pinned; /* By data regions, whose end would not wait for a borrower. */
  unsigned *sum;   /* If the innermost block is a reduction. */
  bool is_final, is_in_block;
};

#pragma omp begin declare target
static inline unsigned digest(const unsigned *words, int count) {
  unsigned value = 0;
  for (int i = 0; i < count; i++)
    value = step(value, words[i]);
  return value;
}
#pragma omp end declare target

static inline int end_of(struct section words) {
  return words.first + words.count;
}

static inline struct mapping *mapping_at(struct variable *variable, int place, int word) {
  for (int first = word; place != HOST && first >= 0; first--)
    if (end_of(variable->mappings[place][first].words) > word)
      return &variable->mappings[place][first];
  return NULL;
}

/* The mapping that holds the word, or the gap between mappings. A section that reached beyond would
 * extend one. Readers that run side by side map just this, so they cannot extend each other's. */
static inline struct section section_around(struct variable *variable, int place, int word) {
  const struct mapping *mapping = mapping_at(variable, place, word);
  if (mapping)
    return mapping->words;
  int first = word, end = word + 1;
  while (first > 0 && !mapping_at(variable, place, first - 1))
    first--;
  while (end < WORDS && !mapping_at(variable, place, end))
    end++;
  return (struct section){first, end - first};
}

/* What code at `place` works on. Without a lasting mapping, it is as good as the host's copy. */
static inline unsigned *copy_at(struct variable *variable, int place, struct section words) {
  return variable->copies[mapping_at(variable, place, words.first) ? place : HOST] + words.first;
}

static inline unsigned digest_at(struct variable *variable, int place, struct section words) {
  return digest(copy_at(variable, place, words), words.count);
}

static inline void copy_words(struct variable *variable, int to, int from, struct section words) {
  memmove(copy_at(variable, to, words), copy_at(variable, from, words),
          words.count * sizeof(unsigned));
}

static inline struct mapping *predict_enter(struct variable *variable, int device,
                                            struct section words, bool always) {
  struct mapping *mapping = mapping_at(variable, device, words.first);
  if (!mapping) {
    mapping = &variable->mappings[device][words.first];
    mapping->words = words;
  }
  if (++mapping->references == 1 || always)
    copy_words(variable, device, HOST, words);
  return mapping;
}

static inline void predict_exit(struct variable *variable, const struct operation *operation) {
  struct mapping *mapping = mapping_at(variable, operation->place, operation->words.first);
  if (!mapping)
    return;
  mapping->references = operation->kind == EXIT_DELETE ? 0 : mapping->references - 1;
  if (operation->kind != EXIT_RELEASE && operation->kind != EXIT_DELETE &&
      (!mapping->references || operation->form == ALWAYS))
    copy_words(variable, HOST, operation->place, operation->words);
  if (!mapping->references)
    *mapping = (struct mapping){0};
}

static inline void predict_data_operation(struct variable *variable, struct operation *operation) {
  const int device = operation->place;
  const struct mapping *mapping = mapping_at(variable, device, operation->words.first);
  const bool exits = operation->kind >= EXIT_FROM && operation->kind <= EXIT_DELETE;
  if (exits && mapping && mapping->regions)
    operation->kind = mapping->references > mapping->regions ? EXIT_FROM : UPDATE_FROM;
  if (operation->kind == MEMCPY && (!mapping || operation->form == IF_FALSE))
    operation->kind = UPDATE_FROM;
  if (device == HOST || operation->form == IF_FALSE)
    return;
  if (operation->kind <= ENTER_ALLOC)
    predict_enter(variable, device, operation->words,
                  operation->kind == ENTER_ALLOC || operation->form == ALWAYS);
  else if (operation->kind <= EXIT_DELETE)
    predict_exit(variable, operation);
  else if (operation->kind == UPDATE_TO)
    copy_words(variable, device, HOST, operation->words);
  else
    copy_words(variable, HOST, device, operation->words);
}

static inline void predict_inout(struct variable *lane, struct operation *operation) {
  struct variable *variable = &lane[operation->variable], *input = &lane[operation->input];
  const bool falls_back = operation->form == IF_FALSE || operation->form == INITIAL_DEVICE;
  const int place = falls_back ? HOST : operation->place;
  operation->input_words = section_around(input, place, operation->key % WORDS);
  const unsigned key = operation->key + digest_at(input, place, operation->input_words);
  if (operation->form == ALWAYS)
    copy_words(variable, place, HOST, operation->words);
  unsigned *words = copy_at(variable, place, operation->words);
  for (int i = 0; i < operation->words.count; i++)
    words[i] = step(words[i], key);
  if (operation->form == ALWAYS)
    copy_words(variable, HOST, place, operation->words);
}

/* Returns the report. */
static inline unsigned predict_step(struct variable *variable, struct operation *operation,
                                    const struct setting *setting) {
  unsigned *word = copy_at(variable, operation->place, operation->words);
  if (operation->kind == IN)
    return digest_at(variable, operation->place, operation->around);
  if (operation->kind == MEMBER && operation->form == OVERLAPPING && operation->place != HOST)
    *setting->sum += 2 * operation->key;
  else if (operation->kind == MEMBER)
    *setting->sum += operation->key + digest_at(variable, operation->place, operation->around);
  else
    *word = operation->kind == MUTEXINOUTSET ? *word + operation->key : step(*word, operation->key);
  if (operation->kind == INOUTSET) {
    const unsigned bit = 1U << operation->words.first;
    operation->joins_set = !(variable->words_in_set & bit);
    variable->words_in_set = operation->joins_set ? variable->words_in_set | bit : 0;
  }
  return 0;
}

static inline unsigned digest_on_host(const struct variable *lane, unsigned variables) {
  unsigned value = 0;
  for (int i = 0; i < VARIABLES; i++)
    value += variables >> i & 1 ? digest(lane[i].copies[HOST], WORDS) : 0;
  return value;
}

static inline int nth_of(unsigned set, unsigned n) {
  for (n %= __builtin_popcount(set); n; n--)
    set &= set - 1;
  return __builtin_ctz(set);
}

static inline void make_legal(struct variable *lane, struct operation *operation,
                              const struct setting *setting) {
  const bool is_detached = operation->kind == HOLD || operation->kind == OUTSIDER;
  if (is_detached && setting->is_final)
    operation->kind = INOUT;
  if (operation->kind == IN && setting->sum && operation->key % 4)
    operation->kind = MEMBER;
  if (operation->kind == BARRIER && setting->is_in_block)
    operation->kind = TASKWAIT;
  if (operation->kind == OUTSIDER)
    operation->place = HOST;
  operation->lane = setting->lane;
  operation->variable = nth_of(setting->usable, operation->variable);
  operation->input = nth_of(setting->usable & ~(1U << operation->variable), operation->input);
  operation->around =
      section_around(&lane[operation->variable], operation->place, operation->words.first);
  if (end_of(operation->words) > end_of(operation->around))
    operation->words.count = end_of(operation->around) - operation->words.first;
}

static void predict_operation(struct oracle *oracle, struct operation *operation,
                              const struct operation *end, struct setting *setting);

/* Returns the variables that it has lent. */
static inline unsigned predict_body(struct oracle *oracle, struct operation *block,
                                    struct setting setting) {
  const unsigned before = setting.usable;
  const struct operation *end = block + 1 + block->body;
  setting.is_in_block = true;
  setting.sum = block->kind == REDUCTION ? setting.sum : NULL;
  for (struct operation *operation = block + 1; operation < end; operation += 1 + operation->body)
    predict_operation(oracle, operation, end, &setting);
  return before & ~setting.usable;
}

/* Its creator must be left with two variables. */
static inline void predict_task(struct oracle *oracle, struct operation *task,
                                struct setting *setting) {
  struct setting inner = *setting;
  inner.usable = 1U << task->variable | 1U << task->input;
  inner.usable |= task->key % 2 ? setting->usable & task->key >> 1 : 0;
  inner.is_final |= task->form == FINAL;
  if (__builtin_popcount(setting->usable & ~inner.usable) < 2 || (inner.usable & setting->pinned))
    task->kind = PARENT;
  task->variables = inner.usable;
  const unsigned lent = predict_body(oracle, task, inner);
  setting->usable &= ~(task->kind == PARENT ? lent : inner.usable);
}

static inline void predict_data_region(struct oracle *oracle, struct operation *region,
                                       struct setting *setting) {
  struct variable *variable = &oracle->lanes[setting->lane][region->variable];
  struct mapping unused = {0}, *mapping = &unused;
  if (region->place != HOST && region->form != IF_FALSE)
    mapping = predict_enter(variable, region->place, region->words, false);
  region->form = region->form == IF_FALSE ? IF_FALSE : PLAIN;
  struct setting inner = *setting;
  inner.pinned |= 1U << region->variable;
  mapping->regions++;
  setting->usable &= ~predict_body(oracle, region, inner);
  mapping->regions--;
  if (mapping != &unused)
    predict_exit(variable, region);
}

static inline unsigned predict_taskgroup(struct oracle *oracle, struct operation *group,
                                         struct setting setting) {
  unsigned sum = 0;
  setting.sum = &sum;
  group->variables = predict_body(oracle, group, setting);
  return sum + digest_on_host(oracle->lanes[setting.lane], group->variables);
}

static void predict_operation(struct oracle *oracle, struct operation *operation,
                              const struct operation *end, struct setting *setting) {
  struct variable *lane = oracle->lanes[setting->lane];
  unsigned *report = &oracle->reports[operation - oracle->operations];
  if (operation->body > end - operation - 1)
    operation->body = end - operation - 1;
  make_legal(lane, operation, setting);
  const enum kind kind = operation->kind;
  *report = 0;
  if (kind == INOUT) {
    predict_inout(lane, operation);
  } else if (kind <= ALL_MEMORY || kind == OUTSIDER) {
    *report = predict_step(&lane[operation->variable], operation, setting);
  } else if (kind <= MEMCPY) {
    predict_data_operation(&lane[operation->variable], operation);
  } else if (kind >= TASKWAIT_DEPEND && kind <= BARRIER) {
    operation->variables = kind == TASKWAIT_DEPEND ? 1U << operation->variable
                           : kind == TASKWAIT      ? setting->usable
                                                   : (1U << VARIABLES) - 1;
    *report = digest_on_host(lane, operation->variables);
  } else if (kind == PARENT || kind == ABANDONER) {
    predict_task(oracle, operation, setting);
  } else if (kind == TASKGROUP || kind == REDUCTION) {
    *report = predict_taskgroup(oracle, operation, *setting);
  } else if (kind == DATA_REGION) {
    predict_data_region(oracle, operation, setting);
  }
}

static inline void predict(struct oracle *oracle, struct graph *graph, unsigned *reports) {
  *oracle = (struct oracle){.operations = graph->operations, .reports = reports};
  struct setting settings[LANES];
  bool is_after_barrier = true;
  const struct operation *end = graph->operations + graph->length;
  for (struct operation *operation = graph->operations; operation < end;
       operation += 1 + operation->body) {
    for (int lane = 0; is_after_barrier && lane < LANES; lane++)
      settings[lane] = (struct setting){.lane = lane, .usable = (1U << VARIABLES) - 1};
    predict_operation(oracle, operation, end, &settings[operation->lane]);
    is_after_barrier = operation->kind == BARRIER;
  }
}

#endif
