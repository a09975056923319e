/* The offload benchmarks as a CUDA programmer would write them. Each takes the sizes of the OpenMP
 * program of its name, in the same order, and returns the exit status. */
#ifndef BENCH_BY_HAND_H
#define BENCH_BY_HAND_H

typedef int benchmark(const long *sizes);

/* launches.c */
benchmark blocking, chain, cholesky, independent, stencil, teams, threads, wavefront;

/* copies.c */
benchmark alternation, map, pipeline, transfers;

#endif
