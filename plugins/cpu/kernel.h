/* Runs a kernel on the calling thread, and learns from that what its next run will cost. */
#ifndef CPU_KERNEL_H
#define CPU_KERNEL_H

#include "device.h"
#include "support/call.h"

/* Less work than this is not worth handing to another thread. */
#define SHORT_WORK_NS 8000.0F
/* And less than this not even in a burst, or among the threads of a team. */
#define TINY_WORK_NS 2000.0F

/* What has been learnt is a hint, so all of it is relaxed, and written only when it changes. */
struct sluice_kernel {
  _Alignas(CACHE_LINE) void (*entry)(void);
  const sluice_module *module;
  sluice_kernel *next;
  bool is_one_team; /* it has no teams construct inside: the launch is to run it once per team */

  _Atomic float ns_per_trip;    /* on one thread; infinite before the first run */
  _Atomic int runs_to_time;     /* whatever the estimate */
  _Atomic unsigned libomp_runs; /* in a row */
  _Atomic bool asks_shape, has_loop;
};

typedef struct cpu_launch {
  sluice_kernel *kernel;
  uint64_t trip_count;
  uint32_t teams, threads; /* as asked, or 0 */
  bool has_teams;
  uint32_t word_count;
  void **words; /* the parameters; room for at least CALL_REGISTER_WORDS */
} cpu_launch;

void kernel_init(sluice_kernel *kernel, const sluice_module *module, void (*entry)(void),
                 bool is_one_team);
void kernel_run(const cpu_launch *launch);

static inline float kernel_trips(uint64_t trip_count) {
  return trip_count ? (float)trip_count : 1;
}

static inline float kernel_expected_ns(const sluice_kernel *kernel, uint64_t trip_count) {
  return atomic_load_explicit(&kernel->ns_per_trip, memory_order_relaxed) *
         kernel_trips(trip_count);
}

/* Whether it has run, and did without libomp last time. Any thread suits it then. */
static inline bool kernel_is_solo(const sluice_kernel *kernel) {
  return atomic_load_explicit(&kernel->libomp_runs, memory_order_relaxed) == 0;
}

static inline bool kernel_is_short(const sluice_kernel *kernel, uint64_t trip_count) {
  return kernel_expected_ns(kernel, trip_count) < SHORT_WORK_NS && kernel_is_solo(kernel);
}

#endif
