/* An ordinary offload program that prints the real path of each library in its process. */
#include <link.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int print_library(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  char *path = realpath(library->dlpi_name, NULL);
  if (path)
    puts(path);
  free(path);
  return 0;
}

int main(void) {
  int on_host = 1, value = 0;
#pragma omp target nowait depend(out : value) map(from : value, on_host)
  {
    on_host = omp_is_initial_device();
    value = 20;
  }
#pragma omp target nowait depend(inout : value) map(tofrom : value)
  value = 2 * value + 2;
#pragma omp taskwait
  printf("devices: %d\n", omp_get_num_devices());
  dl_iterate_phdr(print_library, NULL);
  return on_host || value != 42;
}
