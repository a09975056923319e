/* The OpenMP routines that tell a kernel where it runs. */
#include "context.h"
#include "imports.h"
#include "libomp.h"
#include "module.h"

/* The context, for an answer that depends on the numbers of teams and threads. */
static const cpu_context *shape(void) {
  this_thread.habits.shape_queries++;
  return this_thread.context;
}

static int device_omp_get_team_num(void) {
  return shape()->team;
}

static int device_omp_get_num_teams(void) {
  return shape()->teams;
}

static int device_omp_get_thread_num(void) {
  return shape()->in_libomp ? libomp.omp_get_thread_num() : 0;
}

static int device_omp_get_num_threads(void) {
  return shape()->in_libomp ? libomp.omp_get_num_threads() : 1;
}

static int device_omp_get_max_threads(void) {
  const cpu_context *context = shape();
  int threads = context->set_threads ? context->set_threads : cpu_default_threads;
  return at_most(context->shared ? libomp.omp_get_max_threads() : threads, context->thread_cap);
}

static int device_omp_get_thread_limit(void) {
  const cpu_context *context = shape();
  return context->thread_limit ? context->thread_limit : context->thread_cap;
}

static int device_omp_in_parallel(void) {
  return shape()->in_libomp && libomp.omp_in_parallel();
}

static int device_omp_get_active_level(void) {
  return shape()->in_libomp ? libomp.omp_get_active_level() : 0;
}

static int device_omp_get_level(void) {
  const cpu_context *context = this_thread.context;
  return context->solo_levels + (context->in_libomp ? libomp.omp_get_level() : 0);
}

static int ask_about_level(int level, int solo_answer, int (*ask_libomp)(int)) {
  const cpu_context *context = shape();
  if (level >= 0 && level <= context->solo_levels)
    return solo_answer;
  return level > 0 && context->in_libomp ? ask_libomp(level - context->solo_levels) : -1;
}

static int device_omp_get_ancestor_thread_num(int level) {
  return ask_about_level(level, 0, libomp.omp_get_ancestor_thread_num);
}

static int device_omp_get_team_size(int level) {
  return ask_about_level(level, 1, libomp.omp_get_team_size);
}

/* A thread that a kernel starts by itself belongs to no launch. */
static int device_omp_get_device_num(void) {
  const cpu_run *run = this_thread.context->run;
  return run ? run->module->device_number : libomp.omp_get_device_num();
}

static int device_omp_get_num_devices(void) {
  const cpu_run *run = this_thread.context->run;
  return run ? run->module->device_count : libomp.omp_get_num_devices();
}

/* libomp's would also bind the calling thread under OMP_PROC_BIND. */
static int device_omp_get_num_procs(void) {
  return plugin_host->processors;
}

static int device_omp_is_initial_device(void) {
  return 0;
}

#define REPLACE_SHAPE_QUERY(name) {#name, (void *)device_##name, true}

const cpu_import query_imports[] = {
    REPLACE_SHAPE_QUERY(omp_get_team_num),
    REPLACE_SHAPE_QUERY(omp_get_num_teams),
    REPLACE_SHAPE_QUERY(omp_get_thread_num),
    REPLACE_SHAPE_QUERY(omp_get_num_threads),
    REPLACE_SHAPE_QUERY(omp_get_max_threads),
    REPLACE_SHAPE_QUERY(omp_get_thread_limit),
    REPLACE_SHAPE_QUERY(omp_in_parallel),
    REPLACE_SHAPE_QUERY(omp_get_active_level),
    REPLACE_SHAPE_QUERY(omp_get_ancestor_thread_num),
    REPLACE_SHAPE_QUERY(omp_get_team_size),
    REPLACE(omp_get_level),
    REPLACE(omp_get_device_num),
    REPLACE(omp_get_num_devices),
    {"omp_get_initial_device", (void *)device_omp_get_num_devices, false},
    REPLACE(omp_get_num_procs),
    REPLACE(omp_is_initial_device),
    {0},
};
