/* Where a thread stands within a kernel.
 *
 * An image's calls into the OpenMP runtime are bound to this plugin (imports.h), which answers them
 * from the calling thread's context. Teams are always the plugin's own. A team's single thread runs
 * "solo": its constructs need no libomp, so it can borrow any thread, whatever that thread is doing
 * in the program. Only a parallel region of several threads, and an image that needs more than solo
 * offers, go through libomp. */
#ifndef CPU_CONTEXT_H
#define CPU_CONTEXT_H

#include "device.h"

/* One launch. It lives on the launching thread's stack. */
typedef struct cpu_run {
  const sluice_module *module;
  uint64_t trip_count;
  int width;          /* how many threads the work is worth */
  bool balances;      /* uneven iterations are likely, and worth evening out */
  bool keeps_shape;   /* the numbers of teams and threads must not depend on `width` */
  bool threads_asked; /* a clause asked for more than one thread in a team */
  _Atomic bool used_libomp;
  _Atomic int64_t saved_ns; /* how much longer a solo run would have taken */
} cpu_run;

typedef struct cpu_context {
  cpu_run *run;
  pthread_mutex_t *reduction_lock; /* set if other teams run at the same time */
  int team, teams;
  int thread_limit; /* as the program set it, or 0 */
  int thread_cap;   /* what a parallel region can get */
  int set_threads;  /* by omp_set_num_threads, or 0 */
  int solo_levels;  /* enclosing parallel regions that libomp knows nothing of */
  bool in_libomp;   /* libomp knows the current task, and answers for its team of threads */
  bool shared;      /* by the threads of a parallel region, so read-only */
  /* Clauses of the next teams or parallel construct, or 0. */
  int pushed_teams, pushed_thread_limit, pushed_threads;
  /* A solo thread takes a dynamically scheduled loop in one piece. */
  bool loop_pending;
  int64_t loop_lower, loop_upper, loop_stride;
} cpu_context;

/* What a thread has seen kernels do. Only differences matter. */
typedef struct cpu_habits {
  unsigned shape_queries; /* omp_get_thread_num and its like */
  unsigned loops;         /* worksharing loops */
} cpu_habits;

typedef struct cpu_thread {
  cpu_context *context;
  cpu_habits habits;
  bool belongs_to_plugin, known_to_libomp;
  bool context_has_ended;  /* a worker of libomp's may outlive the region that `context` is of */
  bool has_loop_to_itself; /* libomp knows nothing of that loop */
} cpu_thread;

extern _Thread_local cpu_thread this_thread __attribute__((tls_model("initial-exec")));

#endif
