/* The teams construct. Teams cannot wait for each other, so any number of them can run on any
 * number of threads. */
#include "crew.h"
#include "imports.h"
#include "module.h"
#include "region.h"

enum { TEAMS_PER_THREAD_TO_BALANCE = 8 };

typedef struct league {
  const cpu_region *region;
  bool outlined;
  cpu_context first_team;
} league;

static int choose_team_count(const cpu_run *run, int asked, int threads) {
  if (!run->trip_count)
    return asked ? asked : 1;
  if (asked && run->module->asks_shape)
    return asked;
  /* A kernel that may count its teams finds the one that LLVM's host device gives it. */
  if (!asked && run->keeps_shape && (run->threads_asked || run->module->counts_teams))
    return 1;
  /* One team of one thread per processor is the cheapest way through a distributed loop. */
  if (run->balances && !run->keeps_shape)
    threads *= TEAMS_PER_THREAD_TO_BALANCE;
  int teams = run->trip_count < (uint64_t)threads ? (int)run->trip_count : threads;
  return asked ? at_most(teams, asked) : teams;
}

static cpu_context first_team(cpu_context *outer) {
  cpu_run *run = outer->run;
  int asked = outer->pushed_teams, limit = outer->pushed_thread_limit;
  outer->pushed_teams = outer->pushed_thread_limit = 0;
  int threads = run->width, processors = run->width;
  if (run->keeps_shape || !run->trip_count) {
    processors = plugin_host->processors;
    threads = at_most(cpu_default_threads, processors);
    if (asked <= 0 && libomp.omp_get_max_teams)
      asked = libomp.omp_get_max_teams();
    if (limit <= 0 && libomp.omp_get_teams_thread_limit)
      limit = libomp.omp_get_teams_thread_limit();
  }
  int teams = choose_team_count(run, at_least(asked, 0), threads);
  int cap = at_most(teams < processors ? processors / teams : 1, outer->thread_cap);
  return (cpu_context){.run = run,
                       .teams = teams,
                       .thread_limit = at_least(limit, 0),
                       .thread_cap = limit > 0 ? at_most(cap, limit) : cap,
                       .in_libomp = !run->module->runs_solo};
}

static void call_in_libomp(void *argument) {
  const league *l = argument;
  int32_t global_thread = libomp.__kmpc_global_thread_num(&unknown_location), thread = 0;
  if (l->outlined)
    region_call_as(l->region, &global_thread, &thread);
  else
    region_call(l->region);
}

static inline void run_in(league *l, cpu_context *context) {
  cpu_context *outer = this_thread.context;
  this_thread.context = context;
  if (context->in_libomp)
    libomp_run_initial_task(call_in_libomp, l);
  else
    region_call(l->region);
  this_thread.context = outer;
}

static void run_team(void *argument, int team) {
  league *l = argument;
  cpu_context context = l->first_team;
  context.team = team;
  run_in(l, &context);
}

void region_run_teams(const cpu_region *region, bool outlined) {
  league l = {region, outlined, first_team(this_thread.context)};
  cpu_run *run = l.first_team.run;
  int teams = l.first_team.teams, threads = at_most(teams, run->width);
  if (outlined)
    region_set_solo(region);
  if (teams == 1) {
    run_in(&l, &l.first_team);
  } else if (threads == 1) {
    for (int team = 0; team < teams; team++)
      run_team(&l, team);
  } else {
    pthread_mutex_t reduction_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    l.first_team.reduction_lock = &reduction_lock;
    run->saved_ns += crew_share(teams, threads, run_team, &l);
  }
}

static void device___kmpc_fork_teams(const kmp_ident *at, int32_t count, outlined_function body,
                                     ...) {
  (void)at;
  OUTLINED_REGION(region, body, count);
  region_run_teams(&region, true);
}

static void device___kmpc_push_num_teams(KMP_CALLER, int32_t teams, int32_t thread_limit) {
  (void)at, (void)thread;
  this_thread.context->pushed_teams = teams;
  this_thread.context->pushed_thread_limit = thread_limit;
}

static void device___kmpc_push_num_teams_51(KMP_CALLER, int32_t fewest, int32_t most,
                                            int32_t thread_limit) {
  device___kmpc_push_num_teams(KMP_PASS, at_least(fewest, most), thread_limit);
}

const cpu_import teams_imports[] = {
    REPLACE(__kmpc_fork_teams),
    REPLACE(__kmpc_push_num_teams),
    REPLACE(__kmpc_push_num_teams_51),
    {0},
};
