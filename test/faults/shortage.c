/* Preloaded, it refuses allocations or threads that Sluice's own code asks for, counting from 1:
 *   REFUSE_ALLOCATION=n, REFUSE_THREAD=n   the first to be refused
 *   REFUSE_COUNT=n                         how many; 1 unless set
 * Each is named on standard output, for a later one's thread may end the program first. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_sluice(void *code) {
  struct dl_find_object found;
  if (_dl_find_object(code, &found) != 0)
    return false;
  const char *file = basename(found.dlfo_link_map->l_name);
  return !strcmp(file, "libsluice.so") || !strncmp(file, "plugin-", strlen("plugin-"));
}

static unsigned long setting(const char *name, unsigned long otherwise) {
  const char *text = getenv(name);
  return text ? strtoul(text, NULL, 10) : otherwise;
}

static bool refuses(const char *first_setting, const char *function, void *caller) {
  static atomic_ulong requests;
  unsigned long first = setting(first_setting, 0);
  if (!first || !is_sluice(caller))
    return false;
  unsigned long number = ++requests;
  if (number < first || number - first >= setting("REFUSE_COUNT", 1))
    return false;
  dprintf(STDOUT_FILENO, "refused %s\n", function);
  return true;
}

#define WRAP(type, name, first_setting, failure, parameters, ...)                                  \
  __attribute__((visibility("default"))) type name parameters {                                    \
    static _Atomic(void *) next;                                                                   \
    if (refuses(first_setting, #name, __builtin_return_address(0)))                                \
      return failure;                                                                              \
    if (!next)                                                                                     \
      next = dlsym(RTLD_NEXT, #name);                                                              \
    return ((__typeof__(name) *)next)(__VA_ARGS__);                                                \
  }

#define ALLOCATOR(type, name, ...)                                                                 \
  WRAP(type, name, "REFUSE_ALLOCATION", (errno = ENOMEM, NULL), __VA_ARGS__)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ALLOCATOR(void *, malloc, (size_t bytes), bytes)
ALLOCATOR(void *, calloc, (size_t count, size_t bytes), count, bytes)
ALLOCATOR(void *, realloc, (void *old, size_t bytes), old, bytes)
ALLOCATOR(void *, reallocarray, (void *old, size_t count, size_t bytes), old, count, bytes)
ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t bytes), alignment, bytes)
WRAP(int, posix_memalign, "REFUSE_ALLOCATION", ENOMEM,
     (void **made, size_t alignment, size_t bytes), made, alignment, bytes)
ALLOCATOR(char *, strdup, (const char *text), text)
ALLOCATOR(char *, strndup, (const char *text, size_t most), text, most)
ALLOCATOR(void *, tsearch, (const void *key, void **root, __compar_fn_t compare), key, root,
          compare)
WRAP(int, pthread_create, "REFUSE_THREAD", EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument),
     thread, attributes, body, argument)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
