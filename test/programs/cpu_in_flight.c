/* Things that must not happen while kernels are in flight, and that need a kernel which sleeps or
 * reaches host memory to show. */
#include "child.h"
#include "steps.h"

#include <sys/resource.h>

enum { WORDS = 1024, NAP = 20000 };

void *llvm_omp_target_alloc_shared(size_t bytes, int device);
void llvm_omp_target_free_shared(void *address, int device);

static int ones[WORDS], thousands[WORDS];
static struct {
  int *items;
} holder = {ones};

CASE(a_pointer_is_not_attached_anew_under_a_running_kernel) {
  int first = 0, second = 0, third = 0;
  for (int i = 0; i < WORDS; i++)
    ones[i] = 1, thousands[i] = 1000;
#pragma omp target enter data map(to : holder)
#pragma omp target nowait map(to : holder.items[0 : WORDS]) map(from : first)
  {
    usleep(5 * NAP);
    first = holder.items[WORDS - 1];
  }
#pragma omp target map(to : holder.items[0 : WORDS]) map(from : second)
  second = holder.items[0];
#pragma omp target map(to : thousands) map(from : third)
  third = thousands[0];
#pragma omp taskwait
#pragma omp target exit data map(release : holder)
  CHECK(first == 1 && second == 1 && third == 1000);
}

CASE(an_upload_sees_what_another_device_wrote_to_shared_memory) {
  enum { LARGE = 1 << 18 };
  SKIP_IF_REMOTE("a remote device shares no memory");
  int *shared = llvm_omp_target_alloc_shared(LARGE * sizeof(int), 0), seen = -1;
  shared[0] = 0;
#pragma omp target device(1)
  {
  }
#pragma omp target nowait device(0) is_device_ptr(shared) depend(out : shared[0])
  {
    usleep(NAP);
    shared[0] = 42;
  }
#pragma omp target nowait device(1) map(to : shared[0 : LARGE]) map(from : seen)                   \
    depend(in : shared[0])
  seen = shared[0];
#pragma omp taskwait
  CHECK_EQ(seen, 42);
  llvm_omp_target_free_shared(shared, 0);
}

CASE(a_region_ends_with_every_branch_retired) {
  unsigned source = 0, left = 0, right = 0, joined = 0, inner = 0;
  for (unsigned round = 1; round <= 20; round++) {
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task depend(out : source)
      source = round, usleep(NAP / 10);
#pragma omp target nowait device(0) map(left) depend(in : source) depend(out : left)
      left++, usleep(100);
#pragma omp target nowait device(0) map(right) depend(in : source) depend(out : right)
      right++, usleep(100);
#pragma omp target nowait device(0) map(joined) depend(in : left, right)
      joined++, usleep(100);
#pragma omp task if (0)
      {
        device_step(&inner, 1, SLOW);
#pragma omp taskwait
      }
    }
    CHECK(left == round && right == round && joined == round);
  }
}

CASE(a_later_member_of_a_mutex_set_may_release_an_earlier_one) {
  int sum = 0, gate = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t obstacle = hold(&gate);
#pragma omp target nowait map(sum) depend(in : gate) depend(mutexinoutset : sum)
    sum++;
#pragma omp task depend(mutexinoutset : sum)
    {
      sum++;
      omp_fulfill_event(obstacle);
    }
  }
  CHECK_EQ(sum, 2);
}

CASE(a_host_reduction_waits_for_a_kernel_that_is_yet_to_be_issued) {
  int sum = 0, link = 0;
#pragma omp taskgroup task_reduction(+ : sum)
  {
    /* Its copy back keeps the kernel on the other device from being issued. */
#pragma omp target nowait device(0) map(link) depend(out : link)
    link++, usleep(NAP);
#pragma omp target nowait device(1) in_reduction(+ : sum) depend(in : link)
    sum += 10;
#pragma omp task in_reduction(+ : sum)
    {
      int before = *(volatile int *)&sum;
      usleep(4 * NAP);
      sum = before + 1;
    }
  }
  CHECK_EQ(sum, 11);
}

static long peak_mebibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

CHILD(many_orphans) {
  static char data[12000];
  long before = peak_mebibytes();
  for (int i = 0; i < 8000; i++) {
#pragma omp task
#pragma omp target nowait map(to : data)
    usleep(50 + data[0]);
  }
#pragma omp barrier
  CHECK(peak_mebibytes() - before < 64);
}

CASE(orphans_use_bounded_memory) {
  CHECK_CHILD("many_orphans", "OMP_DEFAULT_DEVICE=0");
}

CHILD(tasks_that_postpone_each_other) {
  for (int i = 0; i < 300; i++) {
#pragma omp target nowait map(holder, holder.items[0 : 4])
    holder.items[0]++, usleep(i ? 20 : NAP);
  }
#pragma omp taskwait
  CHECK_EQ(ones[0], 300);
}

CASE(postponed_tasks_are_not_all_retried_each_time) {
  struct outcome outcome;
  RUN_CHILD(&outcome, "tasks_that_postpone_each_other", "SLUICE_STATS=1");
  const char *count = strstr(outcome.err, "host edges, ");
  if (!CHECK(outcome.status == 0 && count &&
             strtol(count + strlen("host edges, "), NULL, 10) <= 4 * 300))
    show_outcome(&outcome);
}

static bool device_then_host(void) {
  unsigned value = 0;
  device_step(&value, 1, SLOW);
  host_step(&value, 2, SHORT);
#pragma omp taskwait
  return value == after_steps(2);
}

static void check_forked(bool (*work)(void)) {
  int status = -1;
  pid_t child = fork();
  if (child == 0) {
    alarm(CHILD_SECONDS);
    exit(work && !work());
  }
  waitpid(child, &status, 0);
  CHECK_EQ(status, 0);
}

CHILD(forks) {
  CHECK(device_then_host());
  check_forked(device_then_host);
#pragma omp target nowait
  usleep(5 * NAP);
  check_forked(NULL);
#pragma omp taskwait
}

CASE(a_forked_child_can_offload_and_exit) {
  SKIP_IF_REMOTE("a forked child is no rank of the job");
  CHECK_CHILD("forks", "OMP_DEFAULT_DEVICE=0");
}
