/* Runs the body of a kernel, of a teams construct or of a parallel construct. */
#ifndef CPU_REGION_H
#define CPU_REGION_H

#include "context.h"
#include "libomp.h"
#include "support/call.h"

#include <stdarg.h>

typedef struct cpu_region {
  void (*function)(void);
  size_t word_count;
  void **words; /* room for at least CALL_REGISTER_WORDS */
} cpu_region;

/* An outlined region's first words point to the calling thread's two numbers. */
enum { OUTLINED_THREAD_WORDS = 2 };

/* Declares `region` from the variable arguments of a fork entry point. */
#define OUTLINED_REGION(region, microtask, count)                                                  \
  void *words_[(count) + CALL_REGISTER_WORDS];                                                     \
  va_list list_;                                                                                   \
  va_start(list_, microtask);                                                                      \
  for (int32_t i_ = 0; i_ < (count); i_++)                                                         \
    words_[OUTLINED_THREAD_WORDS + i_] = va_arg(list_, void *);                                    \
  va_end(list_);                                                                                   \
  cpu_region region = {microtask, OUTLINED_THREAD_WORDS + (size_t)(count), words_}

static inline void region_call(const cpu_region *region) {
  call_with_words(region->function, region->word_count, region->words);
}

/* For a solo thread, whose numbers nothing reads. Many threads may then share the words. */
static inline void region_set_solo(const cpu_region *region) {
  static const int32_t zero;
  region->words[0] = region->words[1] = (void *)&zero;
}

/* Calls an outlined region on a thread that has this number in libomp. */
void region_call_as(const cpu_region *region, int32_t *global_thread, int32_t *thread);

/* Runs a region once per team, with the clauses pushed to the caller's context. A region that is
 * not `outlined` is a whole kernel. */
void region_run_teams(const cpu_region *region, bool outlined);

/* The num_threads clause of the caller's next parallel construct. */
void region_push_threads(KMP_CALLER, int32_t threads);

/* Runs an outlined region once per thread, with the clause pushed to the caller's context. */
void region_run_parallel(const kmp_ident *at, const cpu_region *region);

#endif
