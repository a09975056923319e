#include "edges.h"

#include <pthread.h>
#include <search.h>

_Thread_local struct record *running;

void heap_exhausted(void) {
  abort();
}

void *libomp_function(void *_Atomic *cache, const char *name) {
  if (!*cache)
    *cache = heap_checked(dlsym(RTLD_NEXT, name));
  return *cache;
}

struct record *implicit_record(struct team *team) {
  struct record *made = heap_zeroed(sizeof *made);
  made->team = team;
  return made;
}

struct record *running_record(void) {
  if (!running)
    running = implicit_record(heap_zeroed(sizeof(struct team)));
  return running;
}

struct pair {
  const void *key;
  void *value;
};

static int compare_keys(const void *left, const void *right) {
  uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
  return (a > b) - (a < b);
}

static void *table;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_table(void) {
  pthread_mutex_lock(&table_lock);
}

static void unlock_table(void) {
  pthread_mutex_unlock(&table_lock);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_table, unlock_table, unlock_table);
}

void *find_or_add(void **tree, uintptr_t key, size_t bytes) {
  uintptr_t **found = tfind(&key, tree, compare_keys);
  if (found)
    return *found;
  uintptr_t *added = heap_zeroed(bytes);
  *added = key;
  heap_checked(tsearch(added, tree, compare_keys));
  return added;
}

static struct pair *entry_of(const void *key) {
  lock_table();
  struct pair *entry = find_or_add(&table, (uintptr_t)key, sizeof *entry);
  unlock_table();
  return entry;
}

void remember(const void *key, void *value) {
  entry_of(key)->value = value;
}

void *recall(const void *key) {
  return entry_of(key)->value;
}
