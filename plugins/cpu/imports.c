#include "imports.h"

#include "libomp.h"
#include "support/heap.h"

#include <string.h>

/* A solo thread has no number in libomp until it needs one. */
static int32_t real_thread(void) {
  return libomp.__kmpc_global_thread_num(&unknown_location);
}

static void *device___kmpc_alloc(int32_t thread, size_t bytes, void *allocator) {
  (void)thread;
  return libomp.__kmpc_alloc(real_thread(), bytes, allocator);
}

static void *device___kmpc_aligned_alloc(int32_t thread, size_t alignment, size_t bytes,
                                         void *allocator) {
  (void)thread;
  return libomp.__kmpc_aligned_alloc(real_thread(), alignment, bytes, allocator);
}

static void device___kmpc_free(int32_t thread, void *address, void *allocator) {
  (void)thread;
  libomp.__kmpc_free(real_thread(), address, allocator);
}

static const cpu_import allocator_imports[] = {
    REPLACE(__kmpc_alloc), REPLACE(__kmpc_aligned_alloc), REPLACE(__kmpc_free), {0}};

static const cpu_import unchanged_imports[] = {
    {.name = "__kmpc_error"},
    {.name = "__kmpc_flush"},
    {.name = "omp_aligned_alloc"},
    {.name = "omp_aligned_calloc"},
    {.name = "omp_alloc"},
    {.name = "omp_calloc"},
    {.name = "omp_destroy_lock"},
    {.name = "omp_destroy_nest_lock"},
    {.name = "omp_free"},
    {.name = "omp_get_cancellation"},
    {.name = "omp_get_max_task_priority"},
    {.name = "omp_get_max_teams"},
    {.name = "omp_get_supported_active_levels"},
    {.name = "omp_get_teams_thread_limit"},
    {.name = "omp_get_wtick"},
    {.name = "omp_get_wtime"},
    {.name = "omp_init_lock"},
    {.name = "omp_init_lock_with_hint"},
    {.name = "omp_init_nest_lock"},
    {.name = "omp_init_nest_lock_with_hint"},
    {.name = "omp_realloc"},
    {.name = "omp_set_lock"},
    {.name = "omp_set_nest_lock"},
    {.name = "omp_test_lock"},
    {.name = "omp_test_nest_lock"},
    {.name = "omp_unset_lock"},
    {.name = "omp_unset_nest_lock"},
    {0},
};

bool import_is_openmp(const char *name) {
  static const char *const prefixes[] = {"__kmpc_", "__tgt_", "omp_", "kmp_", "kmpc_", "GOMP_"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
      return true;
  return false;
}

const cpu_import *import_find(const char *name) {
  static const cpu_import *const lists[] = {
      teams_imports, parallel_imports,    loop_imports,      sync_imports,
      query_imports, gpu_runtime_imports, allocator_imports, unchanged_imports};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    for (const cpu_import *import = lists[i]; import->name; import++)
      if (strcmp(import->name, name) == 0)
        return import;
  return NULL;
}
