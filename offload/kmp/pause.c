/* omp_pause_resource. The program's data on a device is kept under either kind of pause. */
#include "kmp/frame.h"
#include "registry/devices.h"
#include "registry/registry.h"
#include "sched/issue.h"

enum { SOFT = 1, HARD = 2, REFUSED = 1 };

/* Every device rests, for a hard pause of the host must not find a libomp thread of ours, such as
 * one that ran a kernel. */
static bool pause_devices(int kind, int first, int end) {
  if (llvm.level() > 0 || llvm.in_explicit_task() || issue_current() ||
      registry_serves_during_exit())
    return false;
  frame_finish_initial_task();
  registry_rest();
  return kind != HARD || registry_release(first, end);
}

/* Compiled code keeps its thread's number across the call, and after a hard pause libomp would no
 * longer know it. */
static int pause_host(int kind) {
  int result = llvm.pause_all(kind);
  llvm.thread(&nowhere);
  return result;
}

int front_pause(int kind, int device_number) {
  int count = registry_device_count();
  if (device_number == count || device_number == -1)
    return pause_devices(kind, 0, 0) ? pause_host(kind) : REFUSED;
  bool is_valid = device_number >= 0 && device_number < count && (kind == SOFT || kind == HARD);
  return is_valid && pause_devices(kind, device_number, device_number + 1) ? 0 : REFUSED;
}

int front_pause_all(int kind) {
  return pause_devices(kind, 0, devices_count()) ? pause_host(kind) : REFUSED;
}
