/* A kernel that the driver model fails, and one on another device that depends on it. */
#include <stdio.h>

static int order;

static void doomed(void) {
#pragma omp target device(1) nowait depend(out : order)
  {
  }
}

int main(void) {
  doomed();
#pragma omp target device(0) nowait depend(in : order)
  {
  }
#pragma omp taskwait
  puts("survived");
}
