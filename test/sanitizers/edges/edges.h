/* Stands between Sluice and LLVM's libomp in the ThreadSanitizer build. libomp is not instrumented,
 * so this library tells the sanitizer of the orderings that OpenMP promises, and of no others.
 *
 * Archer does that job for plain programs. In version 19 it knows nothing of host teams or task
 * reductions, and under it libomp stops on an assertion when waits for dependences nest.
 *
 * Protocol. A `point` is an address that edges meet at. Records are never freed, so no point is
 * used twice. The sanitizer is told to ignore this library's calls into libc: its own lock orders
 * nothing. */
#ifndef EDGES_H
#define EDGES_H

#include "abi/kmp.h"
#include "support/heap.h"

#include <dlfcn.h>
#include <stdbool.h>

typedef uint64_t point;

void __tsan_acquire(void *address);
void __tsan_release(void *address);

#define EXPORTED __attribute__((visibility("default")))

void *libomp_function(void *_Atomic *cache, const char *name);
/* libomp's own version of a function that this library defines. */
#define LIBOMP(name)                                                                               \
  ({                                                                                               \
    static void *_Atomic cache;                                                                    \
    (__typeof__(&(name)))libomp_function(&cache, #name);                                           \
  })

struct team {
  /* Used in turn: a thread may be at the next barrier before another has left this one. */
  point barriers[2];
  point forked, ordered, reduced;
};

struct taskgroup {
  point *finished; /* its own, or the team's for reduction(task) */
  point own;
  void *reductions; /* a tsearch tree */
  struct taskgroup *outer;
};

/* An implicit or explicit task. */
struct record {
  struct record *parent;
  struct record *interrupted; /* what its thread goes back to, if no stack frame remembers that */
  struct team *team;
  unsigned next_barrier;
  struct taskgroup *taskgroup;
  point runnable, children_finished;

  /* The dependences among its children. */
  void *addresses; /* a tsearch tree */
  point dependent_finished, all_memory_finished;

  /* An explicit task. */
  kmp_task *memory;
  kmp_routine routine, destructor;
  bool has_destructor;
  _Atomic unsigned submissions; /* one for each part, if it is untied */
  VECTOR(point *) starts_after, finishes_before;
  void (*duplicate)(kmp_task *copy, kmp_task *pattern, int32_t is_last);
};

extern _Thread_local struct record *running; /* null until the thread's initial task needs one */
struct record *running_record(void);
struct record *implicit_record(struct team *team);

/* The entry of a tsearch tree that begins with `key`. A new one is `bytes` long, and zeroed. */
void *find_or_add(void **tree, uintptr_t key, size_t bytes);
/* A table for the whole process. */
void remember(const void *key, void *value);
void *recall(const void *key);

#endif
