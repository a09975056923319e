/* An offloading library whose device image lacks a kernel that its host code launches. */

/* Without any kernel there might be no image at all. */
void intact_kernel(unsigned *value) {
#pragma omp target map(value[0 : 1])
  *value = 0;
}

#ifndef DEVICE_PASS
void double_value(unsigned *value) {
#pragma omp target map(value[0 : 1]) nowait depend(inout : value[0])
  *value *= 2;
}
#endif
