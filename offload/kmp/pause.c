/* omp_pause_resource. Mapped data is kept under either kind of pause. */
#include "kmp/frame.h"
#include "registry/registry.h"

/* A hard pause must not find a libomp thread of ours, such as one that ran a kernel. */
static void rest(void) {
  frame_finish_initial_task();
  if (llvm.level() == 0)
    registry_rest();
}

int front_pause(int kind, int device_number) {
  rest();
  int count = registry_device_count();
  if (device_number >= 0 && device_number < count)
    return 0;
  return device_number == count || device_number == -1 ? llvm.pause_all(kind) : 1;
}

int front_pause_all(int kind) {
  rest();
  return llvm.pause_all(kind);
}
