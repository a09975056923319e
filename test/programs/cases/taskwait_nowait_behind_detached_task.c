/* A target task must not upload its input before a detached predecessor is fulfilled
 * by an outside thread, and taskwait nowait must pass that order on to a later task.
 * Whether taskwait nowait held up its caller is printed but not judged. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

static int input, output, caller_went_on;
static atomic_int past_taskwait;

static void *produce(void *event) {
  const struct timespec tick = {0, 2000000};
  for (int i = 0; i < 250 && !atomic_load(&past_taskwait); i++)
    nanosleep(&tick, NULL);
  caller_went_on = atomic_load(&past_taskwait);
  input = 20;
#pragma omp flush
  omp_fulfill_event(*(omp_event_handle_t *)event);
  return NULL;
}

int main(void) {
  pthread_t producer;
  omp_event_handle_t handed_over;
  int started = 0;
  char link = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t ready;
#pragma omp task detach(ready) depend(out : input)
    {
    }
    handed_over = ready;
    started = pthread_create(&producer, NULL, produce, &handed_over) == 0;
    if (!started)
      omp_fulfill_event(ready);
#pragma omp target map(tofrom : input) nowait depend(inout : input)
    input += !omp_is_initial_device();
#pragma omp taskwait nowait depend(in : input) depend(out : link)
    atomic_store(&past_taskwait, 1);
#pragma omp target map(to : input) map(from : output) nowait depend(in : link)
    output = omp_is_initial_device() ? -1 : 2 * input;
  }
  if (started)
    pthread_join(producer, NULL);
  printf("output %d, expected 42, taskwait nowait held up its caller: %s\n", output,
         caller_went_on ? "no" : "yes");
  return output != 42;
}
