/* A depth-first search of all states, which are known by a 64-bit hash.
 *
 * It also finds the strongly connected components, as Tarjan's algorithm does. The run can end from
 * every state if each component either is an end or has a way out. */
#include "world.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TABLE_BITS = 23, MOST_STATES = 3 << (TABLE_BITS - 2), DEEPEST = 8192 };
enum { FINISHED = UINT32_MAX, WRITE_OLDEST = -1 };

typedef struct step {
  int thread, choice; /* or WRITE_OLDEST */
} step;

/* It is outside static data, which is part of the state. */
static struct search {
  struct seen {
    uint64_t hash;
    uint32_t number; /* in order of discovery, or FINISHED along with its component */
  } table[1 << TABLE_BITS];
  uint32_t unfinished[MOST_STATES], unfinished_count, count;
  struct level {
    char *snapshot;
    step taken;
  } path[DEEPEST];
  int depth;
  const char *name;
  jmp_buf failed;
  char snapshots[(size_t)1 << 28];
} *search;

static char *transfer(char *snapshot, char *memory, size_t bytes, bool saving) {
  memcpy(saving ? snapshot : memory, saving ? memory : snapshot, bytes);
  return snapshot + bytes;
}

/* Returns the end of the snapshot. A thread's heap begins where its stack does. */
static char *transfer_state(char *snapshot, bool saving) {
  snapshot = transfer(snapshot, __data_start, (uintptr_t)_end - (uintptr_t)__data_start, saving);
  for (const thread *each = threads; each < threads + thread_count; each++)
    snapshot = transfer(snapshot, each->stack_pointer,
                        heap_of(each) + each->heap_used - each->stack_pointer, saving);
  return snapshot;
}

static _Noreturn void show_path(void) {
  puts("Each step was taken from these calls; addr2line -fipe PROGRAM names them.");
  for (const struct level *level = search->path; level < search->path + search->depth; level++) {
    transfer_state(level->snapshot, false);
    printf("  thread %d", level->taken.thread);
    if (level->taken.choice == WRITE_OLDEST)
      printf(" has a store written out");
    else
      thread_show(&threads[level->taken.thread]);
    printf(level->taken.choice > 0 ? ", choice %d\n" : "\n", level->taken.choice);
  }
  exit(1);
}

void explore_fail(const char *why) {
  printf("%s FAILED: %s\n", search ? search->name : "the start", why);
  if (search)
    longjmp(search->failed, 1); /* off the thread's stack, which showing the path overwrites */
  exit(1);
}

static struct seen *find(uint64_t hash) {
  for (uint64_t at = hash;; at++) {
    struct seen *slot = &search->table[at % (1 << TABLE_BITS)];
    if (!slot->number || slot->hash == hash)
      return slot;
  }
}

static void take(step next) {
  thread *moved = &threads[next.thread];
  if (next.choice == WRITE_OLDEST) {
    thread_write_oldest(moved);
  } else {
    moved->chosen = next.choice;
    thread_resume(moved);
  }
}

static int list_steps(step *steps) {
  int count = 0;
  for (int i = 0; i < thread_count; i++) {
    if (threads[i].buffered)
      steps[count++] = (step){i, WRITE_OLDEST};
    for (int choice = 0; thread_can_run(&threads[i]) && choice < threads[i].choices; choice++)
      steps[count++] = (step){i, choice};
  }
  return count;
}

/* Explores from the present state. Returns the lowest unfinished state that it leads to, and sets
 * `has_way_out` if it leads to a finished one. */
static uint32_t visit(char *snapshot, bool *has_way_out) {
  enum { MOST_STEPS = 64 };
  char *end = transfer_state(snapshot, true);
  uint64_t hash = XXH3_64bits(snapshot, end - snapshot);
  struct seen *seen = find(hash);
  if (seen->number) {
    *has_way_out |= seen->number == FINISHED;
    return seen->number;
  }
  REQUIRE(search->count < MOST_STATES && search->depth < DEEPEST);
  *seen = (struct seen){hash, ++search->count};
  uint32_t lowest = seen->number, first_of_component = search->unfinished_count;
  search->unfinished[search->unfinished_count++] = seen - search->table;

  step steps[MOST_STEPS];
  int step_count = list_steps(steps);
  bool way_out = !step_count && threads[0].ended;
  struct level *level = &search->path[search->depth++];
  for (int i = 0; i < step_count; i++) {
    if (i)
      transfer_state(snapshot, false);
    *level = (struct level){snapshot, steps[i]};
    take(steps[i]);
    uint32_t reached = visit(end, &way_out);
    lowest = reached < lowest ? reached : lowest;
  }
  search->depth--;

  *has_way_out |= way_out;
  if (lowest < seen->number)
    return lowest;
  if (!way_out)
    explore_fail(step_count ? "it spins for ever" : "every thread is asleep");
  while (search->unfinished_count > first_of_component)
    search->table[search->unfinished[--search->unfinished_count]].number = FINISHED;
  return FINISHED;
}

static void *map(size_t bytes) {
  void *memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  return memory;
}

static void run_scenario(void *argument) {
  ((const scenario *)argument)->run();
}

static void explore(const scenario *explored) {
  search = map(sizeof *search);
  search->name = explored->name;
  if (setjmp(search->failed))
    show_path();
  char *after_blank = transfer_state(search->snapshots, true);
  explore_start(run_scenario, (void *)explored);
  bool has_way_out = false;
  visit(after_blank, &has_way_out);
  printf("%s: %u states\n", explored->name, search->count);
  transfer_state(search->snapshots, false);
  munmap(search, sizeof *search);
  search = NULL;
}

/* PROGRAM [SCENARIO] */
int main(int argc, char **argv) {
  int explored = 0;
  thread_memory = map((size_t)MOST_THREADS * (STACK_BYTES + HEAP_BYTES));
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (const scenario *each = scenarios; each->name; each++) {
    if (argc < 2 || strcmp(argv[1], each->name) == 0) {
      explore(each);
      explored++;
    }
  }
  if (!explored)
    printf("no scenario is named %s\n", argv[1]);
  return !explored;
}
