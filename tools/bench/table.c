/* The results, for people. */
#include "bench.h"

#include <math.h>
#include <string.h>

/* A median, with a star if some runs failed, or else what became of the runs. */
static void print_time(const series *runs) {
  double time = median(runs);
  if (isnan(time))
    printf(" %9s ", failures(runs) ? outcome_names[runs->last_failure] : "not run");
  else
    printf(" %9.*f%c", time < 10 ? 3 : time < 1000 ? 1 : 0, time, failures(runs) ? '*' : ' ');
}

void print_figure(double value, int width, int decimals, char unit) {
  if (isnan(value))
    printf(" %*s", width, "-");
  else
    printf(" %*.*f%c", width - 1, decimals, value, unit);
}

static void print_row(const session *bench, const workload *work) {
  contender best = best_llvm(work);
  printf("%-16s %-10s", work->name, work->unit);
  print_time(&work->by[SLUICE]);
  print_figure(100 * spread(&work->by[SLUICE]), 4, 0, '%');
  print_time(&work->by[LLVM_DEFAULT]);
  print_time(&work->by[best]);
  printf(" %-10s", contender_name(bench, best) + strlen("LLVM "));
  print_figure(speedup(work, AGAINST_DEFAULT), 8, 2, 'x');
  print_figure(speedup(work, AGAINST_BEST), 8, 2, 'x');
  if (takes_part(bench, work, BY_HAND)) {
    print_time(&work->by[BY_HAND]);
    print_figure(median(&work->by[BY_HAND]) / median(&work->by[SLUICE]), 7, 2, 'x');
  }
  putchar('\n');
}

static void print_mean(const session *bench, baseline against, const char *name) {
  int counted, offload = 0;
  for (size_t i = 0; i < bench->count; i++)
    offload += bench->workloads[i].kind == OFFLOAD;
  double mean = mean_offload_speedup(bench, against, &counted);
  if (counted && offload > 1)
    printf("Geometric mean against %s: %.2fx (%d of %d offload workloads)\n", name, mean, counted,
           offload);
}

static void print_failures(const session *bench, const workload *work) {
  for (contender who = 0; who < CONTENDERS; who++) {
    const series *runs = &work->by[who];
    if (failures(runs))
      printf("* %s, %s: %d of %d runs gave no time; the last %s: %s\n", work->name,
             contender_name(bench, who), failures(runs), attempts(runs),
             outcome_names[runs->last_failure], runs->last_message);
  }
}

static void print_policies(const session *bench) {
  enum { COLUMN = 15 };
  printf("\nMedian and spread under each policy:\n%-16s", "workload");
  for (int i = 0; i < bench->policies.count; i++)
    printf(" %*s", COLUMN, printable(bench->policies.names[i], COLUMN).text);
  putchar('\n');
  for (const workload *work = bench->workloads; work < bench->workloads + bench->count; work++) {
    if (work->kind != OFFLOAD)
      continue;
    printf("%-16s", work->name);
    for (int i = 0; i < bench->policies.count; i++) {
      print_time(&work->by[FIRST_POLICY + i]);
      print_figure(100 * spread(&work->by[FIRST_POLICY + i]), 4, 0, '%');
    }
    putchar('\n');
  }
}

static void print_workloads(const session *bench) {
  printf("%s programs, %s sizes, medians of up to %d runs. Above 1x, Sluice is ahead.\n\n",
         bench->flavour, bench->tiny ? "tiny" : bench->device, bench->repetitions);
  printf("%-43s %9s  %9s  %-10s %8s %8s%s\n", "", "LLVM", "LLVM", "", "against", "against",
         bench->has_by_hand ? "            against" : "");
  printf("%-16s %-10s %9s  %4s %9s  %9s  %-10s %8s %8s%s\n", "workload", "unit", "Sluice", "+/-",
         "default", "best", "with", "default", "best",
         bench->has_by_hand ? "   by hand     hand" : "");
  for (size_t i = 0; i < bench->count; i++)
    print_row(bench, &bench->workloads[i]);
  putchar('\n');
  print_mean(bench, AGAINST_DEFAULT, "LLVM's default");
  print_mean(bench, AGAINST_BEST, "LLVM's best");
  if (bench->policies.count)
    print_policies(bench);
}

void print_table(const session *bench) {
  if (bench->label)
    puts(bench->label);
  (bench->of_graphs ? print_graphs : print_workloads)(bench);
  for (size_t i = 0; i < bench->count; i++)
    print_failures(bench, &bench->workloads[i]);
}
