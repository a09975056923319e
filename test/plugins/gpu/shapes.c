/* Launches of every shape, one at a time, for comparing what two runtimes hand the driver. No
 * kernel takes a host address, for those differ from run to run. */
#include <err.h>
#include <omp.h>
#include <ompx.h>
#include <stdio.h>

enum { CELLS = 64 };

static long cells[CELLS];

int twice(int value) {
  return 2 * value;
}
int thrice(int value) {
  return 3 * value;
}
#pragma omp declare target enter(twice, thrice) indirect

static int (*function)(int) = thrice;

static void expect(long got, long wanted, const char *what) {
  if (got != wanted)
    errx(3, "%s: got %ld, not %ld", what, got, wanted);
}

static void loops(long trips) {
  long last = -1;
#pragma omp target teams distribute parallel for map(tofrom : last)
  for (long i = 0; i < trips; i++)
    if (i == trips - 1)
      last = i;
  expect(last, trips - 1, "combined loop");

#pragma omp target teams distribute parallel for thread_limit(96) map(tofrom : last)
  for (long i = 0; i < trips; i++)
    if (i == trips - 1)
      last++;

#pragma omp target teams distribute map(tofrom : last)
  for (long i = 0; i < trips; i++)
    if (i == trips - 1)
      last++;
  expect(last, trips ? trips + 1 : -1, "other loops");
}

static void clauses(int teams, int threads) {
#pragma omp target teams num_teams(teams) thread_limit(threads) map(cells)
  if (omp_get_team_num() == 0)
    cells[0]++;

#pragma omp target teams distribute parallel for num_teams(teams) map(cells)
  for (int i = 1; i < CELLS; i++)
    cells[i]++;

#pragma omp target parallel for num_threads(threads) map(cells)
  for (int i = 1; i < CELLS; i++)
    cells[i]--;

  /* The call through a pointer keeps this kernel in generic mode. */
#pragma omp target teams distribute thread_limit(threads) map(cells) map(to : function)
  for (int i = 1; i < 3; i++) {
    int factor = function(i);
#pragma omp parallel for
    for (int j = 0; j < 8; j++)
      cells[8 * i + j] *= factor;
  }
}

static void arguments(void) {
  char small = 'a';
  int negative = -5;
  double real = 0.5;
  long copied[4] = {1, 2, 3, 4}, *section = cells;
#pragma omp target firstprivate(copied) map(section[10 : 2])
  section[10] = small + negative + (long)(4 * real) + copied[3];
  expect(cells[10], 'a' + 1, "arguments");
}

static void reductions(void) {
  long sum = 0;
  double bins[20] = {0};
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 1000; i++)
    sum += i;
#pragma omp target teams distribute parallel for reduction(+ : bins)
  for (int i = 0; i < 1000; i++)
    bins[i % 20]++;
  expect(sum + (long)bins[19], 499500 + 50, "reductions");
}

static void environment(void) {
  int last = omp_get_num_devices() - 1, number = -1;
#pragma omp target device(last) map(from : number)
  number = omp_get_device_num();
  expect(number, last, "device number");

  for (int bytes = 1 << 10; bytes <= 1 << 16; bytes <<= 6) {
#pragma omp target ompx_dyn_cgroup_mem(bytes) map(number)
    number++;
  }
#pragma omp target teams ompx_bare num_teams(3) thread_limit(48)
  {
  }
}

int main(void) {
  /* On both sides of each point where the grid is chosen differently. */
  static const long trips[] = {0,      1,      32,     33,     1000,   3200,   3201,   102399,
                               102400, 102401, 204800, 204801, 409599, 409600, 409601, 1 << 22};
  for (size_t i = 0; i < sizeof trips / sizeof *trips; i++)
    loops(trips[i]);
  clauses(1, 1);
  clauses(2, 33);
  clauses(5000, 2000);
  expect(cells[0], 3, "clauses");
  arguments();
  reductions();
  environment();
  puts("done");
  return 0;
}
