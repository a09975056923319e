/* Turns runs into figures. A failure never works in Sluice's favour: one failed run of Sluice voids
 * its speed-up, while LLVM is credited with the runs that it did finish. */
#include "bench.h"

#include <math.h>

int failures(const series *runs) {
  return runs->runs[CRASHED] + runs->runs[TIMED_OUT] + runs->runs[FAILED];
}

int attempts(const series *runs) {
  return runs->runs[SUCCEEDED] + failures(runs);
}

double median(const series *runs) {
  int count = runs->runs[SUCCEEDED];
  return count ? (runs->samples[(count - 1) / 2] + runs->samples[count / 2]) / 2 : NAN;
}

double spread(const series *runs) {
  int count = runs->runs[SUCCEEDED];
  return count > 1 ? (runs->samples[count - 1] - runs->samples[0]) / 2 / median(runs) : NAN;
}

contender best_llvm(const workload *work) {
  contender best = LLVM_DEFAULT;
  for (contender who = LLVM_ONE_HELPER; who <= LLVM_NO_HELPERS; who++) {
    double time = median(&work->by[who]), to_beat = median(&work->by[best]);
    if (time < to_beat || (isnan(to_beat) && !isnan(time)))
      best = who;
  }
  return best;
}

double credited_time(const workload *work, contender who) {
  const series *runs = &work->by[who == LLVM_BEST ? best_llvm(work) : who];
  return failures(runs) && !is_llvm(who) ? NAN : median(runs);
}

bool is_shown(const session *bench, const workload *work, contender who) {
  return who == LLVM_BEST || who == LLVM_DEFAULT || (!is_llvm(who) && takes_part(bench, work, who));
}

double speedup(const workload *work, baseline against) {
  return credited_time(work, against == AGAINST_BEST ? LLVM_BEST : LLVM_DEFAULT) /
         credited_time(work, SLUICE);
}

double mean_offload_speedup(const session *bench, baseline against, int *counted) {
  double sum_of_logs = 0;
  *counted = 0;
  for (size_t i = 0; i < bench->count; i++) {
    double ratio = speedup(&bench->workloads[i], against);
    if (bench->workloads[i].kind == OFFLOAD && !isnan(ratio)) {
      sum_of_logs += log(ratio);
      ++*counted;
    }
  }
  return *counted ? exp(sum_of_logs / *counted) : NAN;
}
