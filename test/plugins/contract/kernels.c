/* The kernels of the contract suite, which takes the device image out of this program and never
 * runs the rest. A kernel's parameters come in the order in which its body first names them. */
#include <omp.h>
#include <stdint.h>

#pragma omp begin declare target
long variable = 41;
long history; /* one digit for each constructor that has run */
long birthplace = -1;
long *volatile epitaph;

static long stamp(long digits, long digit) {
  /* Volatile, or the compiler would run the constructors itself. */
  return digits * 10 + digit + (epitaph != 0);
}

__attribute__((constructor(300))) static void construct_second(void) {
  history = stamp(history, 2);
}

__attribute__((constructor(200))) static void construct_first(void) {
  history = stamp(history, 1);
  birthplace = omp_get_device_num();
}

__attribute__((destructor)) static void destruct(void) {
  if (epitaph)
    *epitaph = history;
}
#pragma omp end declare target

void append(uint64_t *cell, uint64_t digit) {
#pragma omp target is_device_ptr(cell)
  *cell = *cell * 31 + digit;
}

void mix(uint64_t *to, const uint64_t *from) {
#pragma omp target is_device_ptr(to, from)
  *to = *to * 31 + *from;
}

void await_flag(const volatile uint64_t *flag) {
#pragma omp target is_device_ptr(flag)
  while (!*flag) {
  }
}

void weigh(uint64_t *sum, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
           uint64_t g, uint64_t h) {
#pragma omp target is_device_ptr(sum)
  *sum = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

void introspect(long *answers) {
#pragma omp target is_device_ptr(answers)
  {
    answers[0] = omp_get_device_num();
    answers[1] = omp_get_level();
    answers[2] = ++variable;
    answers[3] = history;
  }
}

long reduce(void) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (long i = 0; i < 1000; i++)
    sum += i;
  return sum;
}

long reduce_widely(void) {
  long sums[32] = {0};
#pragma omp target teams distribute parallel for reduction(+ : sums)
  for (long i = 0; i < 3200; i++)
    sums[i % 32]++;
  return sums[0];
}

void doomed(uint64_t *cell) {
#pragma omp target is_device_ptr(cell)
  *cell = 1;
}

int main(void) {
  return 0;
}
