#include "libomp.h"

#include "context.h"
#include "crew.h"
#include "support/libomp.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* libomp's workers would otherwise spin for 200 ms after every kernel. */
enum { WORKER_SPIN_MS = 1 };

libomp_functions libomp;
const kmp_ident unknown_location = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

static void *_Atomic library;

bool libomp_find(void *image) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (library)
    return true;
  /* The loader's lock is not taken under ours: a library's constructor may be loading an image. */
  void *found = libomp_seen_from(RTLD_DEFAULT);
  if (!found)
    found = libomp_seen_from(image);
  if (!found)
    return false;
  libomp_functions functions;
#define KMP_FUNCTION(result, name, ...) functions.name = dlsym(found, #name);
#include "libomp.def"
#undef KMP_FUNCTION
  pthread_mutex_lock(&lock);
  if (!library) {
    libomp = functions;
    library = found;
  }
  pthread_mutex_unlock(&lock);
  return true;
}

void *libomp_entry_point(const char *name) {
  return dlsym(library, name);
}

static void introduce_thread(void) {
  /* Under OMP_PROC_BIND this query binds a new thread to the first place, like all before it. */
  libomp.omp_get_max_threads();
  plugin_host->place_thread("");
  libomp.kmp_set_blocktime(WORKER_SPIN_MS);
  this_thread.known_to_libomp = true;
}

static void run_in_task(void (*body)(void *), void *argument) {
  if (this_thread.belongs_to_plugin && !this_thread.known_to_libomp)
    introduce_thread();
  const kmp_ident *at = &unknown_location;
  int32_t thread = libomp.__kmpc_global_thread_num(at);
  void *task = libomp.__kmpc_omp_task_alloc(KMP_PASS, KMP_TASK_TIED, sizeof(kmp_task), 0, NULL);
  libomp.__kmpc_omp_task_begin_if0(KMP_PASS, task);
  body(argument);
  libomp.__kmpc_omp_taskwait(KMP_PASS);
  libomp.__kmpc_omp_task_complete_if0(KMP_PASS, task);
}

typedef struct errand {
  void (*body)(void *);
  void *argument;
  cpu_context *context;
  cpu_habits *habits;
} errand;

static void run_errand(void *argument, int part) {
  (void)part;
  errand *e = argument;
  this_thread.context = e->context;
  this_thread.habits = *e->habits;
  run_in_task(e->body, e->argument);
  *e->habits = this_thread.habits;
}

void libomp_run_initial_task(void (*body)(void *), void *argument) {
  if (this_thread.belongs_to_plugin || (libomp.omp_get_level() == 0 && !libomp.omp_in_final())) {
    run_in_task(body, argument);
    return;
  }
  errand e = {body, argument, this_thread.context, &this_thread.habits};
  if (!crew_delegate(run_errand, &e)) {
    /* The kernel is half done and has no way to return an error. */
    fputs("sluice: cannot start a thread for a parallel region on the CPU device; "
          "raise the limit on threads (ulimit -u) or on memory\n",
          stderr);
    abort();
  }
}
