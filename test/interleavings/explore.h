/* Runs Sluice's own source through every interleaving of a small scenario.
 *
 * The source is compiled as for ThreadSanitizer, but the calls that this inserts lead to
 * operations.c, as do those for locks, futexes and memory. Threads are coroutines that stop before
 * each operation that another thread could notice. search.c tries every way to go on from every
 * state that it reaches. Memory is x86-64's: an atomic store waits in its thread's buffer, for any
 * time or until a fence. Plain accesses are taken to be free of races.
 *
 * A scenario fails if a check does, if freed memory is used, or if it reaches a state from which
 * its first thread cannot return. */
#ifndef EXPLORE_H
#define EXPLORE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct scenario {
  const char *name;
  void (*run)(void);
} scenario;

/* Each program defines this, ended by a null name. */
extern const scenario scenarios[];
#define SCENARIO(name) {#name, name}

pthread_t explore_start(void (*body)(void *), void *argument);
/* Returns each number below `count`, in a run of its own. */
int explore_choose(int count);
/* Other threads may run here. */
void explore_yield(void);
/* Sleeps until the counter is at least `value`. Its low half is read. */
void explore_await(const void *counter, int value);

_Noreturn void explore_fail(const char *why);
#define REQUIRE(condition) ((condition) ? (void)0 : explore_fail("not true: " #condition))

#endif
