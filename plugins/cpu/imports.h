/* What becomes of the functions that an image imports from the OpenMP runtime. */
#ifndef CPU_IMPORTS_H
#define CPU_IMPORTS_H

#include <stdbool.h>

typedef struct cpu_import {
  const char *name;
  void *replacement; /* null: libomp's own function is right on any thread */
  bool tells_shape;  /* the numbers of teams or threads, or the caller's among them */
} cpu_import;

/* The function device_NAME replaces NAME. */
#define REPLACE(name) {#name, (void *)device_##name, false}

/* Each list ends with a null name. */
extern const cpu_import teams_imports[], parallel_imports[], loop_imports[], sync_imports[],
    query_imports[], gpu_runtime_imports[];

bool import_is_openmp(const char *name);
/* Null for an OpenMP function that only works in a task that libomp knows. */
const cpu_import *import_find(const char *name);

#endif
