/* When short kernels leave their submitter's thread. Each case is a new thread, with a new budget.
 */
#include "cpu/burst.h"
#include "cpu/device.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { KERNELS = 100000, KERNEL_NS = 4000 };

static sluice_host host;
const sluice_host *plugin_host = &host;

struct trial {
  int kernels_per_wait; /* 0: no waits */
  int handed_off;
};

static void *submit(void *argument) {
  struct trial *trial = argument;
  for (int kernel = 1, unfinished = 0; kernel <= KERNELS; kernel++) {
    bool hands_off = burst_hands_off(KERNEL_NS);
    trial->handed_off += hands_off;
    unfinished += hands_off;
    if (unfinished && trial->kernels_per_wait && kernel % trial->kernels_per_wait == 0) {
      burst_note_wait();
      unfinished = 0;
    }
  }
  return NULL;
}

static int count_handed_off(int processors, int kernels_per_wait) {
  struct trial trial = {.kernels_per_wait = kernels_per_wait};
  pthread_t thread;
  host.processors = processors;
  assert_int_equal(pthread_create(&thread, NULL, submit, &trial), 0);
  pthread_join(thread, NULL);
  return trial.handed_off;
}

static void long_bursts_are_handed_off(void **state) {
  (void)state;
  assert_in_range(count_handed_off(2, 0), KERNELS * 99 / 100, KERNELS - 1);
  assert_in_range(count_handed_off(2, 500), KERNELS * 99 / 100, KERNELS - 1);
}

static void kernels_that_are_soon_waited_for_stay(void **state) {
  (void)state;
  assert_in_range(count_handed_off(2, 1), 1, KERNELS / 100);
  assert_in_range(count_handed_off(2, 8), 1, KERNELS / 100);
}

static void one_processor_keeps_them_all(void **state) {
  (void)state;
  assert_int_equal(count_handed_off(1, 0), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(long_bursts_are_handed_off),
                                     cmocka_unit_test(kernels_that_are_soon_waited_for_stay),
                                     cmocka_unit_test(one_processor_keeps_them_all)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
