/* omp_pause_resource. Mapped data is kept under either kind of pause. */
#include "kmp/frame.h"
#include "registry/registry.h"

/* A hard pause must not find a libomp thread of ours, such as one that ran a kernel. */
static void rest(void) {
  frame_finish_initial_task();
  if (llvm.level() == 0)
    registry_rest();
}

/* Compiled code keeps its thread's number across the call, and after a hard pause libomp would no
 * longer know it. */
static int pause_host(int kind) {
  int result = llvm.pause_all(kind);
  llvm.thread(&nowhere);
  return result;
}

int front_pause(int kind, int device_number) {
  rest();
  int count = registry_device_count();
  if (device_number >= 0 && device_number < count)
    return 0;
  return device_number == count || device_number == -1 ? pause_host(kind) : 1;
}

int front_pause_all(int kind) {
  rest();
  return pause_host(kind);
}
