#include "libomp.h"

#include "context.h"
#include "crew.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  TASK_IS_TIED = 1,
  TASK_BYTES = 40,
  /* libomp's workers would otherwise spin for 200 ms after every kernel. */
  WORKER_SPIN_MS = 1,
};

libomp_functions libomp;
const kmp_location unknown_location = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

static void *find(void *image, const char *name) {
  void *function = dlsym(RTLD_DEFAULT, name);
  return function ? function : dlsym(image, name);
}

bool libomp_find(void *image) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static _Atomic bool found;
  if (found)
    return true;
  /* The loader's lock is not taken under ours: a library's constructor may be loading an image. */
  libomp_functions functions;
#define KMP_FUNCTION(result, name, ...) functions.name = find(image, #name);
#include "libomp.def"
#undef KMP_FUNCTION
  Dl_info library;
  if (!functions.omp_get_level || !dladdr((void *)functions.omp_get_level, &library))
    return false;
  /* The image may be all that holds the library. */
  void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (handle)
    dlclose(handle);
  pthread_mutex_lock(&lock);
  if (!found)
    libomp = functions;
  found = true;
  pthread_mutex_unlock(&lock);
  return true;
}

static void introduce_thread(void) {
  /* Under OMP_PROC_BIND this query binds a new thread to the first place, like all before it. */
  libomp.omp_get_max_threads();
  cpu_host->place_thread("");
  libomp.kmp_set_blocktime(WORKER_SPIN_MS);
  this_thread.known_to_libomp = true;
}

static void run_in_task(void (*body)(void *), void *argument) {
  if (this_thread.belongs_to_plugin && !this_thread.known_to_libomp)
    introduce_thread();
  const kmp_location *at = &unknown_location;
  int32_t thread = libomp.__kmpc_global_thread_num(at);
  void *task = libomp.__kmpc_omp_task_alloc(KMP_PASS, TASK_IS_TIED, TASK_BYTES, 0, NULL);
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
