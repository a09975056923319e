/* Runs a piece of a test in each kind of place where a program can create tasks. The piece keeps
 * its data on its own stack and waits for its own tasks, for several threads may run it at once. */
#ifndef TEST_PROGRAMS_CONTEXTS_H
#define TEST_PROGRAMS_CONTEXTS_H

#include "steps.h"

struct piece {
  void (*body)(int delay);
};

static inline void run_piece(const struct piece *piece) {
  piece->body(SLOW);
  piece->body(SHORT);
  piece->body(SHORT);
}

static inline void in_serial_code(const struct piece *piece, int threads) {
  (void)threads;
  run_piece(piece);
}

static inline void in_single(const struct piece *piece, int threads) {
#pragma omp parallel num_threads(threads)
#pragma omp single
  run_piece(piece);
}

static inline void in_every_thread(const struct piece *piece, int threads) {
#pragma omp parallel num_threads(threads)
  run_piece(piece);
}

static inline void in_explicit_task(const struct piece *piece, int threads) {
#pragma omp parallel num_threads(threads)
#pragma omp single
#pragma omp task
  run_piece(piece);
}

static inline void in_inactive_regions(const struct piece *piece, int threads) {
#pragma omp parallel num_threads(threads) if (0)
#pragma omp parallel num_threads(threads) if (0)
  run_piece(piece);
}

static inline void in_nested_regions(const struct piece *piece, int threads) {
  int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  in_single(piece, threads);
  omp_set_max_active_levels(levels);
}

static inline void in_host_teams(const struct piece *piece, int threads) {
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(threads)
  run_piece(piece);
}

static inline void *run_piece_on_thread(void *piece) {
  run_piece((const struct piece *)piece);
  return NULL;
}

static inline void in_pthreads(const struct piece *piece, int threads) {
  on_threads(threads, run_piece_on_thread, (void *)piece);
}

static inline void in_every_context(void (*body)(int delay)) {
  static const struct {
    const char *name;
    void (*enter)(const struct piece *piece, int threads);
    int threads;
  } contexts[] = {{"serial code", in_serial_code, 1},
                  {"single", in_single, 1},
                  {"single", in_single, 2},
                  {"single", in_single, 4},
                  {"every thread", in_every_thread, 2},
                  {"explicit task", in_explicit_task, 1},
                  {"explicit task", in_explicit_task, 2},
                  {"if(0) regions", in_inactive_regions, 1},
                  {"nested regions", in_nested_regions, 1},
                  {"nested regions", in_nested_regions, 2},
                  {"host teams", in_host_teams, 1},
                  {"pthreads", in_pthreads, 2}};
  const struct piece piece = {body};
  for (size_t i = 0; i < sizeof contexts / sizeof *contexts; i++) {
    snprintf(case_stage, sizeof case_stage, "(%s, %d threads)", contexts[i].name,
             contexts[i].threads);
    contexts[i].enter(&piece, contexts[i].threads);
    let_workers_leave();
  }
}

/* A case whose body runs in every context, with a parameter `delay`. */
#define CONTEXT_CASE(name) REPEATED_CASE(name, in_every_context)

#endif
